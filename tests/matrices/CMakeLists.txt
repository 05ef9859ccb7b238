# These tests share the engine's helpers.
set(helpers ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/engine:${PROJECT_SOURCE_DIR}/tests)
fencepost_pytest(engine_matrices FILES test_warp_products.py test_moves.py test_wgmma.py test_tensor_memory.py ${helpers})
fencepost_pytest(engine_tensor_copies FILES test_tensor_copies.py ${helpers})
fencepost_pytest(engine_textures FILES test_textures.py ${helpers})
fencepost_pytest(matrix_findings FILES test_findings.py ${helpers})
