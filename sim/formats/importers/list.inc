// One line for each importer. The first that recognises a text reads it.
TUTTI_FORMAT(ibnetdiscover)
TUTTI_FORMAT(slurm_conf)
TUTTI_FORMAT(slurm_yaml)
TUTTI_FORMAT(dot)
TUTTI_FORMAT(simgrid)
