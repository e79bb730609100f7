/* Consecutive moves that do not touch each other commute, so they are collected and drawn at once. */
#include "chain.h"

#include "draw.h"
#include "places.h"

/* Stands in the array for the spins of a collected move, until they are drawn. */
#define PENDING 128

typedef struct {
    const bc_block_t *block;
    const bc_layout_t *layout;
    uint8_t *spins;
    scratch_t scratch;
    bits_t *footprints;         /* [group of LANES moves][site] */
    int32_t *offsets, *wrapped; /* of the footprint's sites, from a place and from the start */
    uint8_t **targets;          /* [move][block site] */
    const uint64_t *streams;    /* where the random numbers of the next moves start */
    const uint8_t *owners;
    int owner;
    uint8_t unused;             /* the target of blank sites */
    uint8_t *copy;              /* of one footprint */
    int status;
} run_t;

uint64_t bc_random_word(uint64_t stream, uint64_t index) {
    uint64_t word = stream + index * GOLDEN;
    SCRAMBLE(word);
    return word;
}

/* Where `offsets` count from. A footprint that wraps needs offsets of its own. */
BC_INLINE int32_t find(run_t *run, int32_t place, const int32_t **offsets) {
    if (__builtin_expect(place >= 0, 1)) return place;
    locate(run->layout, run->block->footprint, ~place, run->wrapped);
    *offsets = run->wrapped;
    return 0;
}

/* Makes the first `count` moves in exact arithmetic. */
static __attribute__((cold, noinline)) void settle(run_t *run, const int32_t *places, int count) {
    const bc_block_t *block = run->block;
    for (int move = 0; move < count && !run->status; move++) {
        const int32_t *offsets = run->offsets;
        uint8_t *corner = run->spins + find(run, places[move], &offsets);
        for (int k = 0; k < block->footprint; k++) run->copy[k] = corner[offsets[k]];
        run->status = block->settle(block->context, run->streams[move], run->copy);
        for (int j = 0; j < block->sites; j++) corner[offsets[j]] = run->copy[j];
    }
}

/* Reads footprints up to the first that meets a collected block, and returns their number. */
BC_INLINE int collect(run_t *run, const int32_t *places, size_t count, size_t sites,
                      size_t footprint) {
    uint8_t *spins = run->spins, **target = run->targets, *unused = &run->unused;
    const int32_t *plain = run->offsets;
    bits_t *footprints = run->footprints;
    for (size_t move = 0; move < count; move++) {
        const int32_t *offsets = plain;
        uint8_t *corner = spins + find(run, places[move], &offsets);
        int64_t *copy = (int64_t *)(footprints + move / LANES * footprint) + move % LANES, seen = 0;
#pragma GCC unroll 12
        for (size_t k = 0; k < footprint; k++) seen |= copy[k * LANES] = corner[offsets[k]];
        if (seen & PENDING) return move;
        for (size_t j = 0; j < sites; j++) {
            *target = copy[j * LANES] == BC_BLANK ? unused : corner + offsets[j];
            **target++ = PENDING;
        }
    }
    return count;
}

BC_INLINE void write_back(run_t *run, size_t count, size_t sites, size_t footprint) {
    uint8_t **target = run->targets;
    const bits_t *footprints = run->footprints;
    for (size_t move = 0; move < count; move++) {
        const int64_t *drawn = (const int64_t *)(footprints + move / LANES * footprint);
        for (size_t j = 0; j < sites; j++) **target++ = drawn[j * LANES + move % LANES];
    }
}

/* Returns whether any draw is in doubt. */
BC_INLINE int draw_collected(run_t *run, int count, int q) {
    const bc_block_t block = *run->block;
    scratch_t scratch = run->scratch;
    words_t streams;
    for (int move = 0; move < count; move += LANES) {
        bits_t *footprint = run->footprints + move / LANES * block.footprint;
        /* Idle lanes may hold anything, and blanks are safe. */
        for (int lane = count - move; lane < LANES; lane++)
            for (int k = 0; k < block.footprint; k++) footprint[k][lane] = BC_BLANK;
        memcpy(&streams, run->streams + move, sizeof streams);
        redraw(&block, q, &scratch, streams, footprint);
    }
    return any(scratch.doubts >> 63);
}

/* Makes moves from the table, stops before one that meets a blank, and returns their number. */
BC_INLINE int look_up_sized(run_t *run, const int32_t *places, int count, int sites, int footprint) {
    const uint64_t *thresholds = run->block->thresholds, q = run->block->q;
    const uint64_t width = run->block->width;
    const uint8_t *states = run->block->states;
    const int32_t *plain = run->offsets;
    uint8_t *spins = run->spins;
    uint64_t words[BATCH];
    for (int move = 0; move < count; move++) {
        uint64_t word = run->streams[move];
        SCRAMBLE(word);
        words[move] = word >> 1;
    }
    int move = 0;
    for (; move < count; move++) {
        const int32_t *offsets = plain;
        uint8_t *corner = spins + find(run, places[move], &offsets);
        uint64_t row = 0, seen = 0, state = 0;
        for (int j = 0; j < sites; j++) seen |= corner[offsets[j]];
#pragma GCC unroll 16
        for (int k = sites; k < footprint; k++) {
            seen |= corner[offsets[k]];
            row = row * q + corner[offsets[k]];
        }
        if (seen & BC_BLANK) break;
        const uint64_t *line = thresholds + row * width, word = words[move];
        for (uint64_t half = width / 2; half; half /= 2)
            state += half & -(uint64_t)(line[state + half - 1] <= word);
        for (int j = 0; j < sites; j++) corner[offsets[j]] = states[state * sites + j];
        /* Thresholds are rounded down, so only a word that equals one is in doubt. */
        if (__builtin_expect(line[(state - 1) & (width - 1)] == word, 0)) {
            run->streams += move;
            settle(run, places + move, 1);
            return move + 1;
        }
    }
    return move;
}

BC_INLINE int look_up(run_t *run, const int32_t *places, int count) {
    int sites = run->block->sites, footprint = run->block->footprint;
    if (sites == 1 && footprint == 5) return look_up_sized(run, places, count, 1, 5);
    if (sites == 4 && footprint == 12) return look_up_sized(run, places, count, 4, 12);
    return look_up_sized(run, places, count, sites, footprint);
}

/* Constant sizes let the compiler unroll, and keep the weights of all spins in registers. */
BC_INLINE int run_batch(run_t *run, const int32_t *places, int count) {
    int sites = run->block->sites, footprint = run->block->footprint, in_doubt;
    int is_two_by_two = sites == 4 && footprint == 12;
    if (is_two_by_two) count = collect(run, places, count, 4, 12);
    else count = collect(run, places, count, sites, footprint);
    switch (run->block->q) {
    case 2: in_doubt = draw_collected(run, count, 2); break;
    case 3: in_doubt = draw_collected(run, count, 3); break;
    case 4: in_doubt = draw_collected(run, count, 4); break;
    case 5: in_doubt = draw_collected(run, count, 5); break;
    case 6: in_doubt = draw_collected(run, count, 6); break;
    case 7: in_doubt = draw_collected(run, count, 7); break;
    default: in_doubt = draw_collected(run, count, run->block->q);
    }
    if (is_two_by_two) write_back(run, count, 4, 12);
    else write_back(run, count, sites, footprint);
    /* No move changed another's boundary, so they can simply be made again. */
    if (in_doubt) settle(run, places, count);
    return count;
}

BC_INLINE void run_queue(run_t *run, const int32_t *places, const uint64_t *streams, int count) {
    const int is_listed = run->block->thresholds != NULL;
    for (int at = 0, made; at < count; at += made) {
        int size = count - at < BATCH ? count - at : BATCH;
        run->streams = streams + at;
        made = is_listed ? look_up(run, places + at, size) : 0;
        /* A move that the table lacks goes alone, so that the next can use the table again. */
        if (!made) made = run_batch(run, places + at, is_listed ? 1 : size);
    }
}

BC_INLINE int bc_run_dispatched_body(run_t *run, uint64_t key, uint64_t first, uint64_t count) {
    const bc_layout_t layout = *run->layout;
    const uint64_t end = first + count;
    const uint8_t *owners = run->owners;
    int32_t chosen[2 * BATCH];
    uint64_t streams[2 * BATCH + LANES] = {0};
    int queued = 0, at = first % layout.count;
    for (uint64_t move = first, size; move < end; move += size) {
        const int32_t *places = chosen;
        size = end - move < BATCH ? end - move : BATCH;
        if (layout.is_random) {
            random_places(run->block, &layout, key, move, chosen + queued);
        } else {
            places = layout.places + at;
            if (size > (uint64_t)(layout.count - at)) size = layout.count - at;
            if ((at += size) == layout.count) at = 0;
        }
        uint64_t stream = key + move * STRIDE;
        for (int k = 0; k < BATCH; k++, stream += STRIDE) streams[queued + k] = stream;
        if (!owners) queued = size;
        for (int k = queued, stop = owners ? queued + size : 0; k < stop; k++) {
            chosen[queued] = chosen[k], streams[queued] = streams[k];
            queued += *owners++ == run->owner;
        }
        if (owners && queued < BATCH && move + size < end) continue;
        run_queue(run, places, streams, queued);
        queued = 0;
    }
    return run->status;
}

BC_DISPATCH(int, bc_run_dispatched, (run_t *run, uint64_t key, uint64_t first, uint64_t count),
            (run, key, first, count))

int bc_run_moves(const bc_block_t *block, const bc_layout_t *layout, uint8_t *spins, uint64_t key,
                 uint64_t first, uint64_t count, const uint8_t *owners, int owner) {
    size_t fields = block->sites * block->q, footprints = BATCH / LANES * block->footprint;
    lanes_t *lanes = lanes_new(2 * fields + block->table_size + block->weights_size + footprints);
    int32_t *offsets = malloc(2 * block->footprint * sizeof *offsets);
    uint8_t *targets[BATCH * BC_MAX_BLOCK], *copy = malloc(block->footprint);
    int status = BC_NO_MEMORY;
    if (lanes && offsets && copy) {
        lanes_t *tables = lanes + 2 * fields, *weights = tables + block->table_size;
        run_t run = {
            .block = block, .layout = layout, .spins = spins, .targets = targets, .copy = copy,
            .scratch = {lanes, lanes + fields, tables, weights},
            .footprints = (bits_t *)(weights + block->weights_size),
            .offsets = offsets, .wrapped = offsets + block->footprint,
            .owners = layout->is_random ? owners : NULL, .owner = owner,
        };
        tables[0] = ALL(1.0);
        locate(layout, block->footprint, 0, offsets);
        status = bc_run_dispatched(&run, key, first, count);
    }
    free(lanes);
    free(offsets);
    free(copy);
    return status;
}
