/* The cost of coupling two laws on a column, for many boundaries. docs/checker.md has the proof. */
#ifndef BC_CHECKER_PLANS_H
#define BC_CHECKER_PLANS_H

#include <stdint.h>

/* For one item and one end, the two laws are proportional to first[x] * far[x][end] and
 * second[x] * far[x][end]. No product underflows, so a zero is a true zero. */
typedef struct {
    int states, measures, items, ends;
    const double *first, *second; /* [items][states] */
    const double *far;            /* [states][ends] */
    const double *cost;           /* [measures][states][states] */
    const float *extra;           /* NULL, or [states][states][ends] and 64 spare: more cost */
    const double *worst;          /* [measures]: at least every cost, with its extra */
    double margin;                /* mass that covers all rounding */

    /* Proportional cancellation, with several measures: the fibres of every subset, in order. */
    int fibres;
    const int32_t *first_member; /* [fibres + 1], into members */
    const int32_t *members;

    /* Otherwise there is one measure, and the rest only steers the search for a plan. */
    const double *guide;   /* [states][states]: a typical cost */
    const double *typical; /* [states]: a typical column of `far`; or NULL, to plan more often */
    double goal;           /* an end whose bound exceeds this gets a plan of its own */
} check_columns_t;

/* Fills bounds[items][measures][ends]. Returns 0, or -1 without memory. */
int check_plans(const check_columns_t *task, double *bounds);

#endif
