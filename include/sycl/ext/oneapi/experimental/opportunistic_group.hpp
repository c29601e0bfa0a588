// Code that was written for DPC++ includes this part by itself.

#include "../../../sycl.hpp"
