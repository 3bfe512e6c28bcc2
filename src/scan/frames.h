/* A frame is one exposure of the detector: a view of the sample, a flat (open beam) or a dark (no beam). */
#pragma once

typedef enum { FRAMES_VIEWS, FRAMES_FLATS, FRAMES_DARKS, FRAME_KINDS } FrameKind;

static inline const char *frame_kind_name(FrameKind kind) {
    return kind == FRAMES_VIEWS ? "views" : kind == FRAMES_FLATS ? "flats" : "darks";
}
