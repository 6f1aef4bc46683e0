- id: leakcheck
  name: leakcheck
  description: Find data leakage in machine-learning scripts and notebooks.
  entry: leakcheck check --force-exclude --changed
  language: python
  # By name, since pre-commit has no type for a Snakefile or an MLproject. A script or one of those may have no suffix.
  types: [text]
  files: (?i)(^|/)([^./]+|makefile\..*)$|\.(pyw?|ipynb|ya?ml|json|toml|ini|cfg|conf|mk|mak|make|smk|snakefile|sh|bash|slurm|sbatch)$
  # Only `measure` and `reproduce` need scikit-learn, SciPy and NumPy, which are most of a full install.
  additional_dependencies: [--no-deps, click, libcst, pyyaml, "colorama; sys_platform == 'win32'"]
  # leakcheck has its own workers, and must see a commit's files together to report each finding once.
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
