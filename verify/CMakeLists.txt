find_package(Boost CONFIG REQUIRED COMPONENTS context)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tutti_add_library(verify SOURCES ${sources}
  PUBLIC tutti::algorithms tutti::sim PRIVATE tutti::yaml Boost::headers Boost::context)
