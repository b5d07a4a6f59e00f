// One line for each importer. The first that recognises a text reads it.
TUTTI_FORMAT(ibnetdiscover)
