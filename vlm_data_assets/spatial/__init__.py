"""SpatialVLM: objects, their geometry, and questions about them."""
