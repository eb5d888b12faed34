"""The convex paper, in its order: dense_sift, flow, candidates, convex. Its rival is tappen."""
