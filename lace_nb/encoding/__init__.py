"""From photos and texts to embeddings: the cache, patches and fast towers."""
