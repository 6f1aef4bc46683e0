"""The commands that a project's pipeline files run, each as a script with its arguments, inputs and outputs."""
