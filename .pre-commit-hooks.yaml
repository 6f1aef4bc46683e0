- id: leakcheck
  name: leakcheck
  description: Find data leakage in machine-learning scripts and notebooks.
  entry: leakcheck check --force-exclude --changed
  language: python
  types_or: [python, jupyter, yaml, json, toml, ini, makefile]
  # Only `measure` and `reproduce` need scikit-learn, SciPy and NumPy, which are most of a full install.
  additional_dependencies: [--no-deps, click, libcst, pyyaml, "colorama; sys_platform == 'win32'"]
  # leakcheck has its own workers, and must see a commit's files together to report each finding once.
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
