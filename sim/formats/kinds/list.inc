// One line for each kind of cluster.
TUTTI_KIND(single_switch)
TUTTI_KIND(leaf_spine)
TUTTI_KIND(fat_tree)
TUTTI_KIND(rails)
TUTTI_KIND(torus)
TUTTI_KIND(dragonfly)
TUTTI_KIND(graph)
TUTTI_KIND(file)
