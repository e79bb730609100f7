#include "enumerate.h"

#include <stdlib.h>

int64_t bc_enumerate(int levels, const int64_t *offsets, const uint64_t *rises,
                     const uint64_t *falls, uint64_t all_tied, int64_t count, int32_t *choices) {
    uint64_t *tied = malloc((levels + 1) * sizeof *tied);
    if (!tied) return -1;
    tied[0] = all_tied;
    for (int g = 0; g < levels; g++) tied[g + 1] = tied[g] & ~rises[offsets[g] + choices[g]];

    int64_t written = 1;
    for (; written < count; written++) {
        int32_t *choice = choices + written * levels;
        for (int g = 0; g < levels; g++) choice[g] = choice[g - levels];
        int g = levels - 1;
        while (g >= 0 && g < levels) {
            int64_t option = offsets[g] + choice[g] + 1;
            while (option < offsets[g + 1] && (falls[option] & tied[g])) option++;
            if (option == offsets[g + 1]) {
                choice[g--] = -1;
            } else {
                choice[g] = (int32_t)(option - offsets[g]);
                tied[g + 1] = tied[g] & ~rises[option];
                g++;
            }
        }
        if (g < 0) break;
    }
    free(tied);
    return written;
}
