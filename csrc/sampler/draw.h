/* Draws from the heat-bath laws of LANES blocks at once. Only sums and products of non-negative
 * numbers occur, which bounds the rounding error. A comparison that rounding could have decided
 * raises a doubt, and the caller then repeats the move exactly; see docs/sampling.md. */
#ifndef BC_SAMPLER_DRAW_H
#define BC_SAMPLER_DRAW_H

#include "chain.h"
#include "random.h"

#define ALL(x) ((x) - (lanes_t){0})
/* Masks come from shifts: compilers split comparisons of wide vectors into scalar code. */
#define IS(spins, spin) ((((spins) ^ (spin)) - 1) >> 63)
#define BELOW(x, y) (((bits_t)(x) - (bits_t)(y)) >> 63) /* for x, y >= 0 */
#define EITHER(mask, x, y) (((mask) & (x)) | (~(mask) & (y)))
#define OR_ONE(mask, x) ((lanes_t)EITHER(mask, (bits_t)ALL(x), (bits_t)ALL(1.0)))

typedef struct {
    lanes_t *fields, *sums, *tables, *weights;
    bits_t doubts;              /* negative in a lane that had one */
} scratch_t;

/* Multiplies each spin's weight by its interaction with a neighbour. */
BC_INLINE void meet(const bc_block_t *block, int q, lanes_t *restrict weights, bits_t neighbour) {
    if (block->is_potts) {
        double same = block->matrix[0];
        /* Bit 63 - s says that the neighbour has spin s. */
        words_t flags = (words_t)(neighbour - BC_BLANK) >> 63 << (words_t)(~neighbour & 63);
        for (int s = 0; s < q; s++) weights[s] *= OR_ONE((bits_t)(flags << s) >> 63, same);
        return;
    }
    for (int i = 0; i < block->specials; i++) {
        int s = block->special[2 * i], t = block->special[2 * i + 1];
        weights[s] *= OR_ONE(IS(neighbour, t), block->matrix[s * q + t]);
    }
}

BC_INLINE void accumulate(int q, lanes_t *sums, const lanes_t *weights) {
    lanes_t sum = sums[0] = weights[0];
    for (int s = 1; s < q; s++) sums[s] = sum += weights[s];
}

/* The first spin whose running sum exceeds the share of the total. It is in doubt unless the shares
 * at both ends of the margin give the same. */
BC_INLINE bits_t pick(int q, const lanes_t *sums, lanes_t share, double margin, bits_t *doubts) {
    lanes_t low = (share - margin) * sums[q - 1], high = (share + margin) * sums[q - 1];
    bits_t spin = (bits_t){0} + (q - 1), differ = {0};
#pragma GCC unroll 6
    for (int s = 0; s < q - 1; s++) {
        spin += BELOW(high, sums[s]);
        differ |= (bits_t)(low - sums[s]) ^ ((bits_t)high - (bits_t)sums[s]);
    }
    *doubts |= differ;
    return spin;
}

BC_INLINE int any(bits_t mask) {
    int64_t found = 0;
    for (int lane = 0; lane < LANES; lane++) found |= mask[lane];
    return found != 0;
}

/* Proposes uniform spins until one is accepted. Slower than `pick`, but two laws that share the
 * stream then differ with at most twice the least possible probability. */
BC_INLINE bits_t pick_alike(int q, const lanes_t *weights, words_t stream, bits_t spin) {
    bits_t open = ~(bits_t){0}, ceiling = {0};
    for (int s = 0; s < q; s++)
        ceiling = EITHER(BELOW(ceiling, weights[s]), (bits_t)weights[s], ceiling);
    SCRAMBLE(stream);
    for (int try = 1; try < 16 * q && any(open); try++) {
        lanes_t where = uniform(stream, 2 * try) * (double)q, weight = {0};
        bits_t proposed = __builtin_convertvector(where, bits_t);
        for (int lane = 0; lane < LANES; lane++) weight[lane] = weights[proposed[lane]][lane];
        bits_t accepted = open & BELOW(uniform(stream, 2 * try + 1) * (lanes_t)ceiling, weight);
        spin = EITHER(accepted, proposed, spin);
        open &= ~accepted;
    }
    return spin;
}

/* The lanes in which an edge of the block joins equal spins. */
BC_INLINE bits_t clashes(const bc_block_t *block, const bits_t *present, const bits_t *spins) {
    bits_t found = {0};
    for (const int32_t *end = block->edge; end < block->edge + 2 * block->edges; end += 2)
        found |= present[end[0]] & present[end[1]] & IS(spins[end[0]], spins[end[1]]);
    return found;
}

BC_INLINE lanes_t edge_weight(const bc_block_t *block, int q, const bits_t *present,
                              const bits_t *spins) {
    lanes_t weight = ALL(1.0);
    for (int e = 0; e < block->edges; e++) {
        int a = block->edge[2 * e], b = block->edge[2 * e + 1];
        bits_t whole = present[a] & present[b];
        if (block->is_potts) {
            weight *= OR_ONE(whole & IS(spins[a], spins[b]), block->matrix[0]);
            continue;
        }
        bits_t entry = spins[a] * q + spins[b];
        lanes_t factor = {0};
        for (int lane = 0; lane < LANES; lane++) factor[lane] = block->matrix[entry[lane]];
        weight *= OR_ONE(whole, factor);
    }
    return weight;
}

/* Proposes independent spins from the fields, and accepts by the weight of the block's edges.
 * Returns the lanes in which every try failed. */
BC_INLINE bits_t by_rejection(const bc_block_t *block, int q, scratch_t *scratch,
                              const bits_t *present, words_t stream, bits_t *drawn) {
    int sites = block->sites, is_colouring = block->is_potts && block->matrix[0] == 0;
    bits_t open = ~(bits_t){0}, doubts = {0}, proposed[BC_MAX_BLOCK];
    double ceiling = 1, margin = block->margin;
    for (int e = 0; e < block->edges; e++) ceiling *= block->largest;
    for (int j = 0; j < sites; j++) accumulate(q, scratch->sums + j * q, scratch->fields + j * q);
    for (int try = 1; try <= block->tries && any(open); try++) {
        uint64_t index = (uint64_t)try * (sites + 1);
        for (int j = 0; j < sites; j++) {
            lanes_t share = uniform(stream, index + j);
            proposed[j] = pick(q, scratch->sums + j * q, share, margin, &doubts);
            drawn[j] = EITHER(open, proposed[j], drawn[j]);
        }
        if (is_colouring) {
            open &= clashes(block, present, proposed);
            continue;
        }
        lanes_t weight = edge_weight(block, q, present, proposed);
        lanes_t share = uniform(stream, index + sites);
        bits_t accepted = BELOW((share + margin) * ceiling, weight);
        doubts |= accepted ^ (bits_t)((share - margin) * ceiling - weight);
        open &= ~accepted;
    }
    scratch->doubts |= doubts;
    return open;
}

/* The site's field times its edges to its links, for each assignment of the links. */
BC_INLINE const lanes_t *link_weights(const bc_block_t *block, int q, const bc_step_t *step,
                                      const scratch_t *scratch, const bits_t *present) {
    const lanes_t *from = scratch->fields + step->site * q;
    for (int k = 0, size = q; k < step->links; k++, size *= q) {
        bits_t whole = present[step->site] & present[block->lists[step->first_link + k]];
        /* Downwards, since the rows of spin 0 replace the rows that are being read. */
        for (int t = q - 1; t >= 0; t--)
            for (int s = 0; s < q; s++) {
                lanes_t factor = OR_ONE(whole, block->matrix[t * q + s]);
                for (int i = s; i < size; i += q) scratch->weights[t * size + i] = from[i] * factor;
            }
        from = scratch->weights;
    }
    return from;
}

BC_INLINE void sum_out(const bc_block_t *block, int q, const bc_step_t *step,
                       const scratch_t *scratch, const bits_t *present) {
    const lanes_t *weights = link_weights(block, q, step, scratch, present);
    const int32_t *line = block->lists + step->first_line, *end = line + 3 * step->lines;
    int64_t stride = step->stride, apart = step->heir_stride, has_heir = step->heir >= 0;
    bits_t whole = present[step->site] & present[has_heir ? step->heir : 0];
    lanes_t same = OR_ONE(whole, block->matrix[0]), *tables = scratch->tables;
    int is_potts = block->is_potts;
    for (; line < end; line += 3) {
        lanes_t terms[BC_MAX_Q], sums[BC_MAX_Q], *out = tables + line[2];
        const lanes_t *in = tables + line[0], *row = weights + line[1];
        for (int s = 0; s < q; s++) terms[s] = in[s * stride] * row[s];
        accumulate(q, sums, terms);
        if (!has_heir) {
            *out = sums[q - 1];
        } else if (is_potts) {
            /* Sums from both ends leave one term out without subtracting it. */
            lanes_t after = terms[q - 1];
            out[(q - 1) * apart] = sums[q - 2] + same * after;
            for (int t = q - 2; t > 0; after += terms[t--])
                out[t * apart] = sums[t - 1] + after + same * terms[t];
            out[0] = after + same * terms[0];
        } else {
            for (int t = 0; t < q; t++) {
                lanes_t sum = terms[0] * block->matrix[t * q];
                for (int s = 1; s < q; s++) sum += terms[s] * block->matrix[t * q + s];
                out[t * apart] = (lanes_t)EITHER(whole, (bits_t)sum, (bits_t)sums[q - 1]);
            }
        }
    }
}

/* Sums out the sites in turn, then draws them in the opposite order. */
BC_INLINE void by_elimination(const bc_block_t *block, int q, scratch_t *scratch,
                              const bits_t *present, words_t stream, bits_t *drawn) {
    for (int k = 0; k < block->sites - 1; k++) sum_out(block, q, block->steps + k, scratch, present);
    for (int k = block->sites - 1; k >= 0; k--) {
        const bc_step_t *step = block->steps + k;
        const int32_t *axis = block->lists + step->first_axis;
        const lanes_t *field = scratch->fields + step->site * q;
        const lanes_t *table = scratch->tables + step->input;
        lanes_t weights[BC_MAX_Q], sums[BC_MAX_Q];
        bits_t entry = {0};
        for (int i = 0; i < step->axes; i++) entry += drawn[axis[2 * i]] * axis[2 * i + 1];
        for (int s = 0; s < q; s++, table += step->stride) {
            lanes_t rest = *table;
            if (step->axes)
                for (int lane = 0; lane < LANES; lane++) rest[lane] = table[entry[lane]][lane];
            weights[s] = rest * field[s];
        }
        for (int i = step->heir >= 0 ? -1 : 0; i < step->links; i++) {
            int other = i < 0 ? step->heir : block->lists[step->first_link + i];
            bits_t whole = present[step->site] & present[other];
            meet(block, q, weights, EITHER(whole, drawn[other], BC_BLANK));
        }
        accumulate(q, sums, weights);
        bits_t spin = pick(q, sums, uniform(stream, k), block->margin, &scratch->doubts);
        /* With two spins, `pick` is an optimal coupling already. */
        if (q > 2 && block->is_coupled) spin = pick_alike(q, weights, stream + k * GOLDEN + 1, spin);
        drawn[step->site] = spin;
    }
}

/* Replaces the block's spins in `footprint`. A blank block site has no edges; its draw is idle. */
BC_INLINE void redraw(const bc_block_t *block, int q, scratch_t *scratch, words_t stream,
                      bits_t *footprint) {
    bits_t present[BC_MAX_BLOCK], drawn[BC_MAX_BLOCK], open = ~(bits_t){0};
    for (int j = 0; j < block->sites; j++) {
        present[j] = ~IS(footprint[j], BC_BLANK);
        for (int s = 0; s < q; s++) scratch->fields[j * q + s] = ALL(block->activity[s]);
    }
    for (const int32_t *pair = block->touch; pair < block->touch + 2 * block->touches; pair += 2)
        meet(block, q, scratch->fields + pair[1] * q, footprint[pair[0]]);
    if (block->tries) {
        open = by_rejection(block, q, scratch, present, stream, footprint);
        if (!any(open)) return;
    }
    by_elimination(block, q, scratch, present, stream, drawn);
    for (int j = 0; j < block->sites; j++) footprint[j] = EITHER(open, drawn[j], footprint[j]);
}

#endif
