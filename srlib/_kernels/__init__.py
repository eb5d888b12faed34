"""Every loop that is written with vectors, behind functions on plain arrays; and threads and tiles."""
