"""One small interface per role, one adapter per model family, and the runtimes under them."""
