#include "distances.h"

#include <math.h>

#include "lanes.h"

#define MAX_SITES 64

/* A row holds, for each law, `width` vectors: the total weight, then the weight with each
 * eliminated site fixed to each spin. So the last table is all the marginals at once. */
BC_INLINE void eliminate(int q, int step, int width, int64_t rows, const int32_t *sources,
                         const double *factors, const double *field, const double *differing,
                         const lanes_t *before, lanes_t *after) {
    int marks = 1 + step * q, used = (marks + LANES - 1) / LANES;
    for (int64_t row = 0; row < rows; row++, sources += q, factors += q) {
        for (int law = 0; law < 2; law++) {
            const lanes_t *read[BC_MAX_SPINS];
            double weight[BC_MAX_SPINS];
            for (int s = 0; s < q; s++) {
                read[s] = before + ((int64_t)sources[s] * 2 + law) * width;
                weight[s] = field[s] * differing[law * q + s] * factors[s];
            }
            lanes_t *written = after + (row * 2 + law) * width;
            for (int i = 0; i < used; i++) {
                lanes_t sum = weight[0] * read[0][i];
                for (int s = 1; s < q; s++) sum += weight[s] * read[s][i];
                written[i] = sum;
            }
            for (int s = 0; s < q; s++) ((double *)written)[marks + s] = weight[s] * read[s][0][0];
        }
    }
}

BC_INLINE void compare(int q, int sites, int width, const int32_t *order, lanes_t *marginals,
                       double *distances, int64_t stride) {
    double first = marginals[0][0], second = marginals[width][0];
    double to_first = 0.5 / first, to_second = 0.5 / second;
    if (!(first >= BC_LEAST_PARTITION && second >= BC_LEAST_PARTITION)) to_first = NAN;
    lanes_t *gaps = marginals + 2 * width;
    for (int i = 0; i < width; i++)
        gaps[i] = LANES_ABS(marginals[i] * to_first - marginals[width + i] * to_second);
    for (int step = 0; step < sites; step++) {
        double sum = 0;
        for (int s = 0; s < q; s++) sum += ((double *)gaps)[1 + step * q + s];
        distances[order[step] * stride] = sum;
    }
}

BC_INLINE bc_status_t bc_distances_body(const bc_fields_t *fields, const bc_elimination_t *plan,
                                        int64_t count, const int32_t *choices, double *distances) {
    int q = fields->q, sites = fields->sites, bundles = fields->bundles;
    int width = (sites * q + LANES) / LANES;
    int64_t first_row[MAX_SITES + 1] = {0};
    for (int step = 0; step < sites; step++) first_row[step + 1] = first_row[step] + plan->sizes[step];
    lanes_t *tables = lanes_new((first_row[sites] + 2) * 2 * width);
    if (!tables) return BC_NO_MEMORY;
    tables[0][0] = tables[width][0] = 1;

    for (int64_t c = 0; c < count; c++, choices += bundles) {
        uint64_t changed = c ? 0 : UINT64_MAX;
        for (int g = 0; c && g < bundles; g++)
            if (choices[g] != choices[g - bundles]) changed |= fields->touches[g];
        int step = 0;
        while (step < sites && !(changed >> plan->order[step] & 1)) step++;
        for (; step < sites; step++) {
            double field[BC_MAX_SPINS];
            bc_field(fields, choices, plan->order[step], field);
            int64_t entry = (first_row[step + 1] - 1) * q;
            eliminate(q, step, width, plan->sizes[step + 1], plan->sources + entry,
                      plan->factors + entry, field, plan->differing + step * 2 * q,
                      tables + first_row[step] * 2 * width, tables + first_row[step + 1] * 2 * width);
        }
        compare(q, sites, width, plan->order, tables + first_row[sites] * 2 * width,
                distances + c, count);
    }
    free(tables);
    return BC_OK;
}

BC_DISPATCH(bc_status_t, bc_distances,
            (const bc_fields_t *fields, const bc_elimination_t *plan, int64_t count,
             const int32_t *choices, double *distances),
            (fields, plan, count, choices, distances))
