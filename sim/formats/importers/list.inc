// One line for each importer. The first that recognises a text reads it.
TUTTI_FORMAT(ibnetdiscover)
TUTTI_FORMAT(slurm)
TUTTI_FORMAT(dot)
TUTTI_FORMAT(simgrid)
