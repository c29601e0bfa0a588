// Only the device's pass reads this.

#ifndef SIDE
#define SIDE 2
#endif
