/* The transportation simplex method, from a greedy start. */
#include "propose.h"

#include "dispatch.h"

#define NODES BC_MAX_STATES
#define WORDS (NODES / 32)
#define WIDTH 16
#define EACH(j) _Pragma("omp simd") for (int j = 0; j < WIDTH; j++)
#define INDEX (NODES - 1) /* the low bits of a key; above them are the bits of a float */
#define CLOSED INT32_MAX

typedef struct {
    int16_t source, sink;
} edge_t;

/* Nodes below `sources` have a surplus. The basis is a rooted tree, and along its edges the source's
 * potential exceeds the sink's by the cost. Sets of edges are bit masks, so a pivot is vectorised. */
typedef struct {
    int sources, nodes, stride, words, padded;
    int16_t item[NODES];
    double mass[NODES], flow[NODES];
    edge_t edges[NODES];
    uint32_t upward[WORDS]; /* the edges whose source is the child */
    float potential[NODES + 2 * WIDTH];
    uint32_t *paths; /* [words][padded]: the edges from each node to the root */
    float *cost;     /* [sources][stride] */
} tree_t;

static inline int padded(int count) { return (count + WIDTH - 1) / WIDTH * WIDTH; }

void *bc_proposer_new(int states) {
    size_t paths = (size_t)(states / 32 + 1) * padded(states), half = padded(states / 2 + WIDTH);
    size_t head = (sizeof(tree_t) + 63) / 64 * 64;
    char *memory = aligned_alloc(64, head + 4 * (paths + half * half));
    if (!memory) return NULL;
    tree_t *t = (tree_t *)memory;
    t->paths = (uint32_t *)(memory + head), t->cost = (float *)(t->paths + paths);
    return t;
}

/* Positive floats have the order of their bits, so one comparison finds a value and its index. */
BC_INLINE int32_t key_of(float value, int32_t index) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits & ~INDEX) | index;
}

/* Sorts the items into sources and sinks. Masses are perturbed, so that no edge is empty. */
BC_INLINE void split(tree_t *t, int size, const double *excess) {
    int low = 0, high = size;
    for (int i = 0; i < size; i++) {
        int is_source = excess[i] > 0, node = high - 1 + is_source * (low - high + 1);
        t->item[node] = (int16_t)i;
        t->mass[node] = __builtin_fabs(excess[i]) + 0x1p-56 * (1 + (i * i & 255));
        low += is_source, high -= !is_source;
    }
    t->sources = low, t->nodes = size, t->stride = padded(size - low);
    t->words = (size + 30) / 32, t->padded = padded(size);
}

BC_INLINE void gather(tree_t *t, const bc_guide_t *guide, const int *support) {
    const int sinks = t->nodes - t->sources;
    int32_t sink[NODES];
    for (int j = 0; j < sinks; j++) sink[j] = support[t->item[t->sources + j]];
    for (int i = 0; i < t->sources; i++) {
        float *restrict cost = t->cost + i * t->stride;
        const size_t row = (size_t)support[t->item[i]] * guide->states;
        EACH(j) cost[t->stride - WIDTH + j] = 0x1p100f;
        for (int j = 0; j < sinks; j++) cost[j] = guide->common[row + sink[j]];
        for (int k = 0; k < guide->count; k++) {
            const bc_table_t table = guide->tables[k];
            for (int j = 0; j < sinks; j++) cost[j] += table.values[table.place[row + sink[j]] * table.stride];
        }
    }
}

BC_INLINE int32_t cheapest_sink(const tree_t *t, int source, const int32_t *tags) {
    const float *cost = t->cost + source * t->stride;
    int32_t best = CLOSED;
    for (int j = 0; j < (t->stride & -WIDTH); j++) {
        int32_t key = key_of(cost[j], tags[j]);
        best = key < best ? key : best;
    }
    return best;
}

/* In rounds of a rising price, each source fills its cheapest open sinks. A node that runs out
 * hangs below its partner, so children come before their parents. */
BC_INLINE void start_greedily(tree_t *t) {
    int32_t tags[NODES + WIDTH], wish[NODES], price = CLOSED;
    int16_t waiting[NODES];
    int sources = t->sources, sinks = t->nodes - sources, e = 0;
    for (int w = 0; w < t->words; w++) t->upward[w] = 0;
    for (int j = 0; j < t->stride; j++) tags[j] = j < sinks ? j : CLOSED;
    for (int i = 0; i < sources; i++) {
        waiting[i] = (int16_t)i, wish[i] = cheapest_sink(t, i, tags);
        price = wish[i] < price ? wish[i] : price;
    }
    while (sources) {
        const int32_t most = price + (1 << 20); /* up by a sixteenth to an eighth */
        price = CLOSED;
        for (int k = 0, kept = 0, count = sources; k < count; k++) {
            int i = waiting[k], is_empty = 0;
            while (wish[i] <= most) {
                int j = wish[i] & INDEX, v = t->sources + j;
                if (tags[j] != CLOSED) {
                    double sent = t->mass[i] < t->mass[v] ? t->mass[i] : t->mass[v];
                    is_empty = (sinks == 1) | ((sources > 1) & (t->mass[i] < t->mass[v]));
                    t->mass[i] -= sent, t->mass[v] -= sent;
                    t->upward[e / 32] |= (uint32_t)is_empty << e % 32;
                    t->edges[e] = (edge_t){(int16_t)i, (int16_t)v}, t->flow[e++] = sent;
                    if (is_empty) break;
                    tags[j] = CLOSED, sinks--;
                }
                wish[i] = cheapest_sink(t, i, tags);
            }
            waiting[kept] = (int16_t)i;
            kept += !is_empty, sources -= is_empty;
            price = !is_empty && wish[i] < price ? wish[i] : price;
        }
    }
}

BC_INLINE int is_upward(const tree_t *t, int e) { return t->upward[e / 32] >> e % 32 & 1; }
BC_INLINE int child_of(const tree_t *t, int e) {
    return t->edges[e].sink + is_upward(t, e) * (t->edges[e].source - t->edges[e].sink);
}
BC_INLINE float cost_of(const tree_t *t, edge_t edge) {
    return t->cost[edge.source * t->stride + edge.sink - t->sources];
}

/* The paths and potentials of the greedy tree. Returns its dearest edge's cost. */
BC_INLINE float label(tree_t *t) {
    float dearest = 0;
    memset(t->paths, 0, sizeof *t->paths * t->words * t->padded);
    memset(t->potential, 0, sizeof *t->potential * (t->padded + WIDTH));
    for (int e = t->nodes - 2; e >= 0; e--) {
        int child = child_of(t, e), parent = t->edges[e].source + t->edges[e].sink - child;
        float cost = cost_of(t, t->edges[e]);
        for (int w = e / 32; w < t->words; w++)
            t->paths[w * t->padded + child] = t->paths[w * t->padded + parent];
        t->paths[e / 32 * t->padded + child] |= 1u << e % 32;
        t->potential[child] = t->potential[parent] + (float)(2 * is_upward(t, e) - 1) * cost;
        dearest = cost > dearest ? cost : dearest;
    }
    return dearest;
}

/* Among the edges into WIDTH sinks, finds the one that saves most, if that is above `least`. */
BC_INLINE int find_entering(const tree_t *t, int start, float least, edge_t *entering) {
    const float *of_sink = t->potential + t->sources + start;
    int32_t most[WIDTH], best = 0, chosen = 0;
    EACH(j) most[j] = 0;
    for (int i = 0; i < t->sources; i++) {
        const float *cost = t->cost + i * t->stride + start;
        EACH(j) {
            int32_t key = key_of(t->potential[i] - cost[j] - of_sink[j], i);
            most[j] = key > most[j] ? key : most[j];
        }
    }
#pragma omp simd reduction(max : best)
    for (int j = 0; j < WIDTH; j++) {
        int32_t key = (most[j] & ~INDEX) | j;
        best = key > best ? key : best;
    }
    if (best <= key_of(least, INDEX)) return 0;
    chosen = best & INDEX;
    *entering = (edge_t){(int16_t)(most[chosen] & INDEX), (int16_t)(t->sources + start + chosen)};
    return 1;
}

#define EACH_EDGE(e, w, mask) \
    for (uint32_t rest = (mask), e; rest && (e = 32 * (w) + __builtin_ctz(rest), 1); rest &= rest - 1)

/* The entering edge takes the leaving one's number, so paths through that change by the cycle. */
BC_INLINE void pivot(tree_t *t, edge_t entering) {
    uint32_t cycle[WORDS], losing[WORDS], leaving = 0;
    double amount = 0x1p100;
    for (int w = 0; w < t->words; w++) {
        const uint32_t *path = t->paths + w * t->padded;
        cycle[w] = path[entering.source] ^ path[entering.sink];
        losing[w] = cycle[w] & (path[entering.sink] ^ t->upward[w]);
        EACH_EDGE(e, w, losing[w]) {
            leaving += (t->flow[e] < amount) * (e - leaving);
            amount = t->flow[e] < amount ? t->flow[e] : amount;
        }
    }
    for (int w = 0; w < t->words; w++)
        EACH_EDGE(e, w, cycle[w]) t->flow[e] += amount * (1 - 2 * (int)(losing[w] >> e % 32 & 1));

    /* The subtree below the leaving edge turns over, and hangs from the entering one. */
    const int word = leaving / 32, child = child_of(t, leaving), has_source = is_upward(t, leaving);
    const int end = has_source ? entering.source : entering.sink;
    const uint32_t bit = 1u << leaving % 32, *below = t->paths + word * t->padded;
    const float saving = t->potential[entering.source] - t->potential[entering.sink] - cost_of(t, entering);
    const float shift = (float)(1 - 2 * has_source) * saving;
    cycle[word] ^= bit;
    for (int w = 0; w < t->words; w++) {
        uint32_t *path = t->paths + w * t->padded;
        t->upward[w] ^= path[end] & ~path[child];
        for (int start = 0; cycle[w] && start < t->padded; start += WIDTH)
            EACH(j) path[start + j] ^= below[start + j] & bit ? cycle[w] : 0;
    }
    for (int start = 0; start < t->padded; start += WIDTH)
        EACH(j) t->potential[start + j] += shift * (float)((below[start + j] & bit) != 0);
    t->edges[leaving] = entering, t->flow[leaving] = amount;
}

/* Leaves `order` with the deepest edges first. */
BC_INLINE void optimise(tree_t *t, int16_t *order) {
    const float tolerance = 0x1p-18f * label(t);
    edge_t entering;
    for (int start = 0, quiet = 0, pivots = 32 * t->nodes; quiet < t->stride && pivots;) {
        quiet += WIDTH;
        if (find_entering(t, start, tolerance, &entering)) pivot(t, entering), quiet = 0, pivots--;
        start = start + WIDTH < t->stride ? start + WIDTH : 0;
    }
    int16_t depth[NODES], place[NODES + 1];
    memset(place, 0, sizeof *place * (t->nodes + 1));
    for (int e = 0; e < t->nodes - 1; e++) {
        int child = child_of(t, e), length = 0;
        for (int w = 0; w < t->words; w++) length += __builtin_popcount(t->paths[w * t->padded + child]);
        place[depth[e] = (int16_t)length]++;
    }
    for (int length = t->nodes - 1, sum = 0; length > 0; length--) place[length] = (int16_t)(sum += place[length]);
    for (int e = t->nodes - 2; e >= 0; e--) order[--place[depth[e]]] = (int16_t)e;
}

BC_INLINE int bc_propose_body(void *space, const bc_guide_t *guide, int size, const int *support,
                              const double *excess, int is_optimal, bc_move_t *moves) {
    tree_t *t = space;
    int16_t order[NODES];
    split(t, size, excess);
    if (t->sources == 0 || t->sources == size) return 0;
    gather(t, guide, support);
    start_greedily(t);
    if (is_optimal) optimise(t, order);
    /* With children first, sending all one can along each edge gives the tree's own flows. */
    for (int k = 0; k < size - 1; k++) {
        const edge_t edge = t->edges[is_optimal ? order[k] : k];
        moves[k] = (bc_move_t){t->item[edge.source], t->item[edge.sink]};
    }
    return size - 1;
}

BC_DISPATCH(int, bc_propose,
            (void *space, const bc_guide_t *guide, int size, const int *support,
             const double *excess, int is_optimal, bc_move_t *moves),
            (space, guide, size, support, excess, is_optimal, moves))
