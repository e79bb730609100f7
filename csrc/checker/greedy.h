/* The greedy coupling, in floating point. docs/checker.md bounds the error. */
#ifndef BC_CHECKER_GREEDY_H
#define BC_CHECKER_GREEDY_H

#include <stdint.h>

/* The laws of one view and pair, apart from the fields. Every factor lies in [0, 1]. */
typedef struct {
    int q, kept, states, patterns;
    const uint8_t *spins;   /* [states][kept] */
    const double *weight;   /* [2][states]: edges among kept sites, and to the position at a, b */
    const int32_t *pattern; /* [states]: numbers the spins around the summed-out site */
    const double *link;     /* [patterns][q]: that site's edges to kept sites */
    const double *row;      /* [2][q]: its edge to the position at a, b */
} check_laws_t;

typedef struct {
    int rounds, measures;
    const int32_t *first_fibre;  /* [rounds + 1], into first_member */
    const int32_t *first_member; /* [fibres + 1], into members */
    const int32_t *members;      /* states */
    const double *share;  /* [2 + rounds][measures]: of the summed-out site, the kept, each round */
    const double *budget; /* [measures], less the margin */
} check_rounds_t;

/* Sets settled[c] to whether case c meets every budget. `fields` is [cases][kept + 1][q], with
 * the summed-out site last. Returns 0, or -1 without memory. */
int check_greedy(const check_laws_t *laws, const check_rounds_t *greedy, int cases,
                 const double *fields, uint8_t *settled);

#endif
