#include "greedy.h"

#include <float.h>
#include <math.h>

#include "lanes.h"

/* One case in each lane. */
typedef struct {
    lanes_t *fields, *high, *low, *near, *difference, *excess;
} batch_t;

/* The product of the fields of some sites, for each of a list of their states. */
BC_INLINE void tabulate(int q, int count, const int32_t *sites, int64_t rows, const int32_t *spins,
                        const lanes_t *fields, lanes_t *table) {
    for (int64_t row = 0; row < rows; row++) {
        lanes_t product = (lanes_t){0} + 1;
        for (int i = 0; i < count; i++) product *= fields[sites[i] * q + *spins++];
        table[row] = product;
    }
}

/* Fills `difference` with mu - nu, and gives half its 1-norm and the distance at the summed site. */
BC_INLINE void subtract_laws(int q, const bc_states_t *states, const batch_t *batch, lanes_t *mass,
                             lanes_t *summed_distance) {
    lanes_t *restrict d = batch->difference, *restrict near = batch->near;
    int high = states->high_sites, columns = states->columns;
    tabulate(q, high, states->sites, states->high_count, states->high, batch->fields, batch->high);
    tabulate(q, states->kept - high, states->sites + high, states->low_count, states->low,
             batch->fields, batch->low);
    memset(near, 0, states->near_count * sizeof *near);
    for (int64_t x = 0; x < states->count; x++) {
        const int32_t *digits = states->digits + 3 * x;
        d[x] = batch->high[digits[0]] * batch->low[digits[1]] * states->weights[x];
        near[digits[2]] += d[x];
    }

    lanes_t reach[BC_MAX_SPINS], own[BC_MAX_SPINS], first = {0}, second = {0};
    for (int s = 0; s < columns; s++) {
        lanes_t sum = {0};
        for (int64_t y = 0; y < states->near_count; y++) sum += near[y] * states->links[y * columns + s];
        reach[s] = sum;
        own[s] = (lanes_t){0} + 1;
        if (states->summed >= 0) own[s] = batch->fields[states->summed * q + s];
        first += sum * own[s] * states->differing[s];
        second += sum * own[s] * states->differing[columns + s];
    }
    for (int lane = 0; lane < LANES; lane++)
        if (!(first[lane] >= BC_LEAST_PARTITION && second[lane] >= BC_LEAST_PARTITION)) first[lane] = NAN;

    lanes_t distance = {0}, norm = {0};
    for (int s = 0; s < columns; s++) {
        own[s] *= states->differing[s] / first - states->differing[columns + s] / second;
        distance += LANES_ABS(own[s] * reach[s]);
    }
    for (int64_t y = 0; y < states->near_count; y++) {
        lanes_t sum = {0};
        for (int s = 0; s < columns; s++) sum += own[s] * states->links[y * columns + s];
        norm += LANES_ABS(near[y] * sum);
        near[y] = sum;
    }
    for (int64_t x = 0; x < states->count; x++) d[x] *= near[states->digits[3 * x + 2]];
    *mass = norm * 0.5;
    *summed_distance = distance * 0.5;
}

/* In each part only the heavier sign survives, scaled to keep the part's sum. */
BC_INLINE void cancel(const bc_rounds_t *rounds, int t, lanes_t *restrict d, lanes_t *cancelled) {
    lanes_t twice = {0};
    for (int64_t g = rounds->first_part[t]; g < rounds->first_part[t + 1]; g++) {
        const int32_t *first = rounds->members + rounds->first_member[g];
        const int32_t *end = rounds->members + rounds->first_member[g + 1];
        lanes_t sum = {0}, norm = {0};
        for (const int32_t *x = first; x < end; x++) {
            sum += d[*x];
            norm += LANES_ABS(d[*x]);
        }
        twice += norm - LANES_ABS(sum);
        lanes_t scale = LANES_ABS(sum) / (norm + LANES_ABS(sum) + DBL_MIN);
        for (const int32_t *x = first; x < end; x++) d[*x] = (d[*x] + LANES_WITH_SIGN(d[*x], sum)) * scale;
    }
    *cancelled = twice * 0.5;
}

/* Whether any lane still exceeds a budget. NaN counts as excess, and is passed on. */
BC_INLINE int worst_excess(int measures, const lanes_t *excess, int lanes, double *worst) {
    int open = 0;
    for (int lane = 0; lane < lanes; lane++) {
        worst[lane] = excess[0][lane];
        for (int k = 1; k < measures; k++)
            if (excess[k][lane] > worst[lane]) worst[lane] = excess[k][lane];
        open |= !(worst[lane] <= 0);
    }
    return open;
}

BC_INLINE bc_status_t bc_greedy_body(const bc_fields_t *fields, const bc_states_t *states,
                                    const bc_rounds_t *rounds, const double *budgets, int64_t count,
                                    const int32_t *choices, double *excess) {
    int q = fields->q, measures = rounds->measures;
    int64_t high = states->high_count, low = states->low_count;
    batch_t batch;
    batch.fields = lanes_new(fields->sites * q + high + low + states->near_count + states->count + measures);
    if (!batch.fields) return BC_NO_MEMORY;
    batch.high = batch.fields + fields->sites * q;
    batch.low = batch.high + high;
    batch.near = batch.low + low;
    batch.difference = batch.near + states->near_count;
    batch.excess = batch.difference + states->count;

    for (int64_t start = 0; start < count; start += LANES) {
        int lanes = count - start < LANES ? (int)(count - start) : LANES;
        for (int lane = 0; lane < lanes; lane++)
            for (int site = 0; site < fields->sites; site++) {
                double field[BC_MAX_SPINS];
                bc_field(fields, choices + (start + lane) * fields->bundles, site, field);
                for (int s = 0; s < q; s++) batch.fields[site * q + s][lane] = field[s];
            }
        lanes_t mass, summed_distance, cancelled;
        subtract_laws(q, states, &batch, &mass, &summed_distance);
        for (int k = 0; k < measures; k++)
            batch.excess[k] = summed_distance * rounds->summed_cost[k] + mass * rounds->kept_cost[k] - budgets[k];
        for (int t = 0; worst_excess(measures, batch.excess, lanes, excess + start) && t < rounds->count; t++) {
            cancel(rounds, t, batch.difference, &cancelled);
            for (int k = 0; k < measures; k++) batch.excess[k] -= cancelled * rounds->savings[t * measures + k];
        }
    }
    free(batch.fields);
    return BC_OK;
}

BC_DISPATCH(bc_status_t, bc_greedy,
            (const bc_fields_t *fields, const bc_states_t *states, const bc_rounds_t *rounds,
             const double *budgets, int64_t count, const int32_t *choices, double *excess),
            (fields, states, rounds, budgets, count, choices, excess))
