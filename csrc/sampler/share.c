/* Random update on several threads. Each owns a strip of rows. A move is put off if it crosses a
 * border, or touches the block of a move that was put off; so all that overtake it commute with it. */
#include "places.h"

int bc_share_moves(const bc_block_t *block, const bc_layout_t *layout, uint64_t key, uint64_t first,
                   uint64_t count, int strips, uint8_t *owners) {
    int32_t rows = layout->side[0], height = layout->extent[0], places[BATCH];
    uint32_t row_size = layout->cell_size;
    for (int axis = 1; axis < layout->axes; axis++) row_size *= layout->side[axis];
    /* For each row of corners: its owner, and whether a block that was put off is near. */
    uint8_t *row_owner = calloc(rows, 2 + (size_t)row_size);
    int32_t *sites = malloc(block->footprint * sizeof *sites);
    if (!row_owner || !sites) return free(row_owner), free(sites), BC_NO_MEMORY;
    uint8_t *near = row_owner + rows, *put_off = near + rows;
    for (int64_t row = 0; row < rows; row++) {
        int strip = row * strips / rows;
        near[row] = (row + height - 1) * strips / rows != strip;
        row_owner[row] = near[row] ? strips : strip;
    }
    for (uint64_t move = 0; move < count; move++) {
        if (move % BATCH == 0) random_places(block, layout, key, first + move, places);
        int32_t place = places[move % BATCH];
        place = place < 0 ? ~place : place;
        int32_t row = place / row_size, owner = row_owner[row];
        if (near[row]) {
            locate(layout, block->footprint, place, sites);
            for (int k = 0; k < block->footprint; k++)
                if (put_off[sites[k]]) owner = strips;
        }
        if (owner == strips) {
            for (int j = 0; j < block->sites; j++) put_off[sites[j]] = 1;
            for (int step = 1 - height; step < height; step++) near[(row + step + rows) % rows] = 1;
        }
        owners[move] = owner;
    }
    free(row_owner);
    free(sites);
    return 0;
}
