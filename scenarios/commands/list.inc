// One line for each file of this folder. `tutti --help` lists them by name.
TUTTI_COMMAND(algorithms)
