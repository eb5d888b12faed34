"""The hashing paper, in its order: sampling, patches, lsh, search, lle and backprojection, joined by pipeline."""
