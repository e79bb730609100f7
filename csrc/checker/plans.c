#include "checker/plans.h"

#include "checker/propose.h"

#define LANES 32
#include "checker/lanes.h"

#define MAX_MEASURES 48
#define DUST 0x1p-46       /* not worth a move; it is charged with the rest */
#define UNDERFLOW 0x1p-200 /* more than all that can underflow in a cost */

/* d = p - p' for the ends from `start` on; 0 where a law has no mass, as that entry is not used. */
BC_INLINE void difference(const check_columns_t *task, int item, int start, int width,
                          lanes_t *d) {
    const int n = task->states;
    const double *first = task->first + (size_t)item * n, *second = task->second + (size_t)item * n;
    lanes_t total = {0}, other = {0};
    for (int x = 0; x < n; x++) {
        const double *far = task->far + (size_t)x * task->ends + start;
        if (width == LANES) {
            EACH d[x][l] = far[l];
        } else {
            EACH d[x][l] = 0;
            for (int l = 0; l < width; l++) d[x][l] = far[l];
        }
        EACH total[l] += first[x] * d[x][l];
        EACH other[l] += second[x] * d[x][l];
    }
    EACH {
        const double used = smaller(total[l], other[l]) > 0;
        total[l] = used / larger(total[l], DBL_MIN);
        other[l] = used / larger(other[l], DBL_MIN);
    }
    for (int x = 0; x < n; x++) EACH d[x][l] *= first[x] * total[l] - second[x] * other[l];
}

/* Whether sign * mass exceeds `least` in some lane. It only serves to skip work. */
BC_INLINE int exceeds(const lanes_t mass, double sign, double least) {
    int64_t found = 0;
    for (int l = 0; l < LANES; l++) found |= sign * mass[l] > least;
    return (int)found;
}

/* Sends all it can along each move in turn. Any list of moves gives a true bound. */
BC_INLINE void follow(const check_columns_t *task, const check_move_t *moves, int count, int start,
                      lanes_t *d, lanes_t cost) {
    static const float nothing[LANES];
    const int n = task->states;
    uint8_t surplus[CHECK_MAX_STATES], deficit[CHECK_MAX_STATES];
    int sources = 0;
    for (int x = 0; x < n; x++) sources += surplus[x] = exceeds(d[x], 1, DUST);
    for (int x = 0; x < n; x++) deficit[x] = exceeds(d[x], -1, DUST);
    for (int i = 0; i < count && sources; i++) {
        const int x = moves[i].from, y = moves[i].to;
        if (x >= n || y >= n || !(surplus[x] & deficit[y])) continue;
        const size_t pair = (size_t)x * n + y;
        const double price = task->cost[pair];
        const float *extra = task->extra ? task->extra + pair * task->ends + start : nothing;
        if (task->extra) { /* for the next ends, which will make much the same moves */
            __builtin_prefetch(extra + LANES + 15);
            __builtin_prefetch(extra + LANES + 31);
        }
        EACH {
            const double sent = positive(smaller(d[x][l], -d[y][l]));
            d[x][l] -= sent;
            d[y][l] += sent;
            cost[l] += sent * (price + extra[l]);
        }
        surplus[x] = exceeds(d[x], 1, DUST), deficit[y] = exceeds(d[y], -1, DUST);
        sources -= !surplus[x];
    }
}

/* Proportional cancellation: in a fibre, x sends s(x) t(y) / max(s*, t*) to y. */
BC_INLINE void cancel(const check_columns_t *task, lanes_t *d, lanes_t *t, lanes_t *cost) {
    const int n = task->states;
    int sources[CHECK_MAX_STATES], sinks[CHECK_MAX_STATES];
    for (int g = 0; g < task->fibres; g++) {
        int source_count = 0, sink_count = 0;
        lanes_t plus = {0}, minus = {0}, scale;
        for (int i = task->first_member[g]; i < task->first_member[g + 1]; i++) {
            const int x = task->members[i];
            sources[source_count] = sinks[sink_count] = x;
            source_count += exceeds(d[x], 1, 0), sink_count += exceeds(d[x], -1, 0);
            EACH plus[l] += positive(d[x][l]);
            EACH minus[l] += positive(-d[x][l]);
        }
        if (!source_count || !sink_count) continue;
        EACH scale[l] = 1 / (larger(plus[l], minus[l]) + DBL_MIN);
        for (int j = 0; j < sink_count; j++) EACH t[j][l] = positive(-d[sinks[j]][l]) * scale[l];
        for (int m = 0; m < task->measures; m++)
            for (int i = 0; i < source_count; i++) {
                const double *price = task->cost + ((size_t)m * n + sources[i]) * n;
                lanes_t mean = {0};
                for (int j = 0; j < sink_count; j++) EACH mean[l] += t[j][l] * price[sinks[j]];
                EACH cost[m][l] += positive(d[sources[i]][l]) * mean[l];
            }
        EACH { /* plus and minus become the parts of each side that stay */
            const double sent = smaller(plus[l], minus[l]);
            plus[l] = (plus[l] - sent) * scale[l];
            minus[l] = (minus[l] - sent) * scale[l];
        }
        for (int i = task->first_member[g]; i < task->first_member[g + 1]; i++) {
            double *mass = d[task->members[i]];
            EACH mass[l] = positive(mass[l]) * plus[l] - positive(-mass[l]) * minus[l];
        }
    }
}

/* What a plan leaves of d, and the margin, are coupled anyhow and pay the worst cost. */
BC_INLINE void charge_rest(const check_columns_t *task, lanes_t *d, lanes_t *cost) {
    lanes_t rest;
    EACH rest[l] = task->margin;
    for (int x = 0; x < task->states; x++) EACH rest[l] += positive(d[x][l]);
    for (int m = 0; m < task->measures; m++)
        EACH cost[m][l] += rest[l] * task->worst[m] + UNDERFLOW;
}

/* The least bound of some lists of moves: a shared one, then one for each lane that misses. */
BC_INLINE void search(const check_columns_t *task, int item, int start, int width, lanes_t *d,
                      lanes_t *copy, check_proposer_t *proposer, lanes_t bound) {
    if (start == 0 || !task->typical)
        check_propose(proposer, task, item, start, task->typical ? 0 : width);
    uint8_t tried[LANES] = {width == 1 && !task->typical};
    EACH bound[l] = DBL_MAX;
    for (;;) {
        lanes_t cost = {0};
        memcpy(copy, d, task->states * sizeof(lanes_t));
        follow(task, proposer->moves, proposer->count, start, copy, cost);
        charge_rest(task, copy, &cost);
        EACH bound[l] = smaller(bound[l], cost[l]);
        int lane = 0;
        while (lane < width && (tried[lane] || bound[lane] <= task->goal)) lane++;
        if (lane == width) return;
        tried[lane] = 1;
        check_propose(proposer, task, item, start + lane, 1);
    }
}

BC_INLINE int check_plans_body(const check_columns_t *task, double *bounds) {
    lanes_t *d = new_lanes(2 * (size_t)task->states), *spare = d ? d + task->states : NULL;
    check_proposer_t proposer;
    const int failed = check_proposer_open(&proposer, task->states) || !d;
    for (int item = 0; item < task->items && !failed; item++) {
        for (int start = 0; start < task->ends; start += LANES) {
            const int width = task->ends - start < LANES ? task->ends - start : LANES;
            lanes_t cost[MAX_MEASURES];
            difference(task, item, start, width, d);
            if (task->fibres || task->measures > 1) { /* a single state has no fibres */
                memset(cost, 0, task->measures * sizeof(lanes_t));
                cancel(task, d, spare, cost);
                charge_rest(task, d, cost);
            } else {
                search(task, item, start, width, d, spare, &proposer, cost[0]);
            }
            for (int m = 0; m < task->measures; m++)
                memcpy(bounds + ((size_t)item * task->measures + m) * task->ends + start, cost[m],
                       width * sizeof(double));
        }
    }
    check_proposer_close(&proposer);
    free(d);
    return -failed;
}

BC_DISPATCH(int, check_plans, (const check_columns_t *task, double *bounds), (task, bounds))
