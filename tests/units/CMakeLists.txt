fencepost_c_test(graph SOURCES test_graph.c LIBRARIES analysis)
fencepost_c_test(containers SOURCES test_containers.c LIBRARIES analysis)
fencepost_c_test(format THREADS SOURCES test_format.c LIBRARIES tracefmt)
