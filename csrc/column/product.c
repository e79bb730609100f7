/* BLAS would sum in an order that depends on the processor. */
#include "masses.h"

#define RUN 32

BC_INLINE void multiply(int states, int lanes, const double *edges, const double *weights, int width,
                        double *product) {
    double sum[RUN];
    EACH(l, width) sum[l] = 0;
    for (int y = 0; y < states; y++) EACH(l, width) sum[l] += edges[y] * weights[(size_t)y * lanes + l];
    EACH(l, width) product[l] = sum[l];
}

BC_INLINE bc_column_status_t bc_column_product_body(int rows, int states, int lanes, const double *edges,
                                                    const double *weights, double *product) {
    for (int lane = 0; lane < lanes; lane += RUN) {
        int start = lanes < RUN || lane + RUN < lanes ? lane : lanes - RUN;
        for (size_t x = 0; x < (size_t)rows; x++) {
            const double *row = edges + x * states;
            if (lanes < RUN)
                multiply(states, lanes, row, weights, lanes, product + x * lanes);
            else
                multiply(states, lanes, row, weights + start, RUN, product + x * lanes + start);
        }
    }
    return BC_COLUMN_OK;
}

BC_DISPATCH(bc_column_status_t, bc_column_product,
            (int rows, int states, int lanes, const double *edges, const double *weights, double *product),
            (rows, states, lanes, edges, weights, product))
