// One line for each file of this folder. `tutti --help` lists them by name.
TUTTI_COMMAND(algorithms)
TUTTI_COMMAND(bisection)
TUTTI_COMMAND(predict)
TUTTI_COMMAND(run)
TUTTI_COMMAND(verify)
TUTTI_COMMAND(bench)
TUTTI_COMMAND(launch)
TUTTI_COMMAND(rendezvous)
