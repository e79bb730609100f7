#include "checker/greedy.h"

#define LANES 8
#include "checker/lanes.h"

#define MAX_SPINS 64
#define MAX_MEASURES 48
/* With a partition function this large, what underflows is negligible beside it. */
#define LEAST_TOTAL 0x1p-900

/* Fills d with mu - nu on the kept sites, and tv with the distance at the summed-out site.
 * `usable` is 0 where underflow could matter. `sum` is room for [2][patterns]. */
BC_INLINE void difference(const check_laws_t *laws, lanes_t *field, lanes_t *sum, lanes_t *d,
                          lanes_t tv, lanes_t usable) {
    const int q = laws->q, kept = laws->kept, states = laws->states, patterns = laws->patterns;
    const double *weight_a = laws->weight, *weight_b = laws->weight + states;
    lanes_t *own_field = field + kept * q, *sum_a = sum, *sum_b = sum + patterns;

    memset(sum, 0, 2 * (size_t)patterns * sizeof(lanes_t));
    for (int x = 0; x < states; x++) {
        const uint8_t *spin = laws->spins + (size_t)x * kept;
        const int p = laws->pattern[x];
        lanes_t product;
        EACH product[l] = 1;
        for (int j = 0; j < kept; j++) EACH product[l] *= field[j * q + spin[j]][l];
        EACH d[x][l] = product[l];
        EACH sum_a[p][l] += product[l] * weight_a[x];
        EACH sum_b[p][l] += product[l] * weight_b[x];
    }

    lanes_t marginal[2][MAX_SPINS];
    EACH usable[l] = 1;
    for (int side = 0; side < 2; side++) {
        const double *row = laws->row + side * q;
        lanes_t *by_pattern = sum + (size_t)side * patterns, *law = marginal[side], total = {0};
        memset(law, 0, q * sizeof(lanes_t));
        for (size_t p = 0; p < (size_t)patterns; p++)
            for (int s = 0; s < q; s++) EACH law[s][l] += by_pattern[p][l] * laws->link[p * q + s];
        for (int s = 0; s < q; s++) EACH law[s][l] *= own_field[s][l] * row[s];
        for (int s = 0; s < q; s++) EACH total[l] += law[s][l];
        EACH usable[l] = total[l] >= LEAST_TOTAL ? usable[l] : 0;
        EACH total[l] = larger(total[l], LEAST_TOTAL);
        for (int s = 0; s < q; s++) EACH law[s][l] /= total[l];
        /* From here on, by_pattern is the summed-out site's factor over the partition function. */
        for (size_t p = 0; p < (size_t)patterns; p++) {
            lanes_t factor = {0};
            for (int s = 0; s < q; s++)
                EACH factor[l] += own_field[s][l] * (row[s] * laws->link[p * q + s]);
            EACH by_pattern[p][l] = factor[l] / total[l];
        }
    }

    EACH tv[l] = 0;
    for (int s = 0; s < q; s++) EACH tv[l] += fabs(marginal[0][s][l] - marginal[1][s][l]) / 2;
    for (int x = 0; x < states; x++) {
        const int p = laws->pattern[x];
        EACH d[x][l] *= weight_a[x] * sum_a[p][l] - weight_b[x] * sum_b[p][l];
    }
}

/* Cancels what it can within each fibre of one round, and adds that mass to `moved`. */
BC_INLINE void cancel(const check_rounds_t *greedy, int k, lanes_t *d, lanes_t moved) {
    for (int g = greedy->first_fibre[k]; g < greedy->first_fibre[k + 1]; g++) {
        const int32_t *first = greedy->members + greedy->first_member[g];
        const int32_t *end = greedy->members + greedy->first_member[g + 1];
        lanes_t plus = {0}, minus = {0};
        for (const int32_t *x = first; x < end; x++) EACH {
            plus[l] += positive(d[*x][l]);
            minus[l] += positive(-d[*x][l]);
        }
        EACH { /* plus and minus become the parts of each side that stay */
            const double cancelled = smaller(plus[l], minus[l]);
            moved[l] += cancelled;
            plus[l] = (plus[l] - cancelled) / (plus[l] + DBL_MIN);
            minus[l] = (minus[l] - cancelled) / (minus[l] + DBL_MIN);
        }
        for (const int32_t *x = first; x < end; x++) EACH {
            const double mass = d[*x][l];
            d[*x][l] = positive(mass) * plus[l] - positive(-mass) * minus[l];
        }
    }
}

/* Cancels until every lane has met its budgets, or no round is left. */
BC_INLINE void settle(const check_rounds_t *greedy, int states, lanes_t *d, const lanes_t tv,
                      lanes_t met) {
    const int measures = greedy->measures;
    const double *kept_share = greedy->share + measures;
    lanes_t cost[MAX_MEASURES], rest = {0};
    for (int x = 0; x < states; x++) EACH rest[l] += fabs(d[x][l]) / 2;
    for (int m = 0; m < measures; m++) EACH cost[m][l] = tv[l] * greedy->share[m];
    for (int k = 0;; k++) {
        int waiting = 0;
        for (int l = 0; l < LANES; l++) {
            int within = 1;
            for (int m = 0; m < measures; m++)
                within &= cost[m][l] + rest[l] * kept_share[m] <= greedy->budget[m];
            if (within) met[l] = 1;
            waiting += met[l] == 0;
        }
        if (!waiting || k == greedy->rounds) return;
        lanes_t moved = {0};
        cancel(greedy, k, d, moved);
        EACH rest[l] -= moved[l];
        for (int m = 0; m < measures; m++)
            EACH cost[m][l] += moved[l] * greedy->share[(2 + k) * measures + m];
    }
}

BC_INLINE int check_greedy_body(const check_laws_t *laws, const check_rounds_t *greedy, int cases,
                                const double *fields, uint8_t *settled) {
    const size_t width = (size_t)(laws->kept + 1) * laws->q;
    lanes_t *field = new_lanes(width + laws->states + 2 * (size_t)laws->patterns);
    if (!field) return -1;
    lanes_t *d = field + width, *sum = d + laws->states;
    for (int first = 0; first < cases; first += LANES) {
        for (int l = 0; l < LANES; l++) {
            const int c = first + l < cases ? first + l : first; /* spare lanes repeat a case */
            for (size_t i = 0; i < width; i++) field[i][l] = fields[c * width + i];
        }
        lanes_t tv, usable, met = {0};
        difference(laws, field, sum, d, tv, usable);
        settle(greedy, laws->states, d, tv, met);
        for (int l = 0; l < LANES && first + l < cases; l++)
            settled[first + l] = usable[l] == 1 && met[l] == 1;
    }
    free(field);
    return 0;
}

BC_DISPATCH(int, check_greedy,
            (const check_laws_t *laws, const check_rounds_t *greedy, int cases, const double *fields,
             uint8_t *settled),
            (laws, greedy, cases, fields, settled))
