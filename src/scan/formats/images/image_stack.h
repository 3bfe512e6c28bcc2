/* Image files as one stack: every image of every file, in turn. */
#pragma once

#include "base/pool.h"
#include "scan/formats/images/image_file.h"
#include "scan/formats/images/listing.h"

/* Opens the files on the pool, and checks that their images have one size and type. */
Stack *image_stack_open(const char *name, const FileList *files, Pool *pool, Error *error) MUST_CHECK;

/* Whether it is from image_stack_open(), as the stacks of the next two must be. */
bool is_image_stack(const Stack *stack);

const Image *image_stack_plane(const Stack *stack, int plane);

/* For images that are each the sum of `count` frames: reads then give their mean. */
void image_stack_divide(Stack *stack, int count);
