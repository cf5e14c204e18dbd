load_from:
  - python_module: vlm_data_assets.definitions
