/* Orderly generation of boundary cases. */
#ifndef BC_ENUMERATE_H
#define BC_ENUMERATE_H

#include <stdint.h>

/* Row 0 of `choices` (count by levels) is a canonical case; fills in the ones that follow it.
 * Level g has the options offsets[g] to offsets[g + 1] - 1. Each bit stands for two neighbouring
 * twin spins: an option may not fall where they are still tied, and unties them where it rises.
 * Returns the number of rows that hold a case, or -1 if memory ran out. */
int64_t bc_enumerate(int levels, const int64_t *offsets, const uint64_t *rises,
                     const uint64_t *falls, uint64_t all_tied, int64_t count, int32_t *choices);

#endif
