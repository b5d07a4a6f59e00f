#include "algorithms/recording/otf2/library.hpp"

extern "C" const tutti::recording::ArchiveFormat tutti_otf2{tutti::recording::write_otf2,
                                                            tutti::recording::read_otf2};
