"""The lowest and highest score that any counts can give a scene, for `--verdict-only`."""
