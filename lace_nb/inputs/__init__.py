"""From photos, tables and phrases to embeddings."""
