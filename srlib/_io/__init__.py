"""Image files, archives and downloads."""
