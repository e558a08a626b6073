"""The pages, each a Panel `Viewer`."""
