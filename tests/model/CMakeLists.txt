add_library(random_runs STATIC generate.c idioms.c author.c simulate.c memory.c disguise.c store.c)
target_link_libraries(random_runs PUBLIC input tracefmt)
add_library(reference STATIC steps.c links.c order.c sections.c seqlocks.c reference.c blame.c lifetimes.c)
target_link_libraries(reference PUBLIC tracefmt)

fencepost_c_test(model THREADS ARGS 2000 SOURCES main.c trial.c advice.c shrink.c
                 LIBRARIES random_runs reference analysis report m)
