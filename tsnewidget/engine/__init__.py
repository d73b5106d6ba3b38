"""The t-SNE algorithm: data → neighbours → affinities → descent, driven by one resumable run."""
