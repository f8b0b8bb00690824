"""Makes the pictures in this folder from the running app: `python -m screenshots`."""
