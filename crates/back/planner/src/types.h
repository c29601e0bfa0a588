// These files include no system header, since they are compiled once for all targets.

#pragma once

typedef unsigned long long u64;
typedef long long i64;
typedef unsigned u32;
typedef unsigned short u16;
