# Bash completion for recon. `make manual` writes it from tools/recon.bash.in and src/params/options.c.

# Each line is a key and the words that it takes. The word PATH stands for any path.
_recon_keys='
input.path PATH
input.order auto projections sinograms
input.values auto counts transmission line_integrals volume
input.entry
input.data
input.image_key
input.flats PATH
input.darks PATH
input.angles PATH
input.angle_start_deg
input.angle_step_deg
input.angle_last_deg
input.angle_unit auto degrees radians
input.flip none auto horizontal vertical both
input.rows middle all
input.columns all
input.views all
input.exclude none auto
input.time_steps half_turns turns none
input.time_stride_views auto
input.binning
input.checks yes no
geometry.center auto
geometry.tilt_deg auto
geometry.reverse_angles yes no
geometry.angle_offset_deg
geometry.half_acquisition auto yes no
geometry.blend_px auto
geometry.shifts PATH
geometry.vertical_shifts PATH
geometry.align none horizontal vertical both
geometry.beam parallel cone
geometry.source_distance_mm
geometry.detector_distance_mm
geometry.detector_pixel_um
geometry.center_row middle
geometry.laminography_deg
geometry.pixel_size_um
geometry.energy_kev
geometry.propagation_distance_mm
correction.flat_method auto mean median interpolated
correction.flat_scale
correction.dark_scale
correction.dark_level
correction.beam none borders
correction.air_columns auto
correction.min_transmission
correction.zingers off
correction.zinger_size_px
correction.beam_hardening
correction.rings none mean stripes wavelet
correction.rings_width_px auto
correction.rings_large_width_px
correction.rings_snr
correction.rings_levels auto
correction.rings_sigma
phase.method none paganin
phase.delta_beta
phase.length_um
phase.unsharp_sigma_px
phase.unsharp_amount
reconstruction.method fbp sirt cgls tv
reconstruction.iterations auto
reconstruction.tv_weight auto
reconstruction.nonnegative auto yes no
reconstruction.field_size auto
reconstruction.filter ramp shepp-logan cosine hamming hann parzen butterworth none
reconstruction.filter_file PATH
reconstruction.cutoff
reconstruction.butterworth_order
reconstruction.padding edge zero
reconstruction.interpolation linear nearest
reconstruction.backprojection direct fast
reconstruction.precision mixed single
reconstruction.size auto
reconstruction.region_x all
reconstruction.region_y all
reconstruction.mask circle none
denoise.method none tv gaussian
denoise.tv_weight auto
denoise.tv_iterations
denoise.spacing
denoise.gaussian_sigma_px
denoise.gaussian_epsilon
output.path PATH
output.content volume sinograms
output.format tiff tiff-stack hdf5 hdf5-parts raw zarr
output.compression auto none zstd
output.type float32 uint16 uint8
output.range shared auto
output.units per_pixel per_cm
output.overwrite yes no
output.sync yes no
run.backend auto cuda cpu
run.devices all
run.threads auto
run.host_memory auto
run.gpu_memory auto
'

_recon_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$1")
}

_recon_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Completes $1, the start of SECTION.KEY=VALUE.
_recon_assignment() {
    local value=${1#*=} words
    if [[ $1 != *=* ]]; then
        compopt -o nospace 2>/dev/null
        _recon_words "$(awk 'NF { print $1 "=" }' <<<"$_recon_keys")" "$1"
        return
    fi
    words=$(awk -v key="${1%%=*}" '$1 == key { $1 = ""; print }' <<<"$_recon_keys")
    if [[ $words == *PATH ]]; then
        _recon_paths "$value"
        return
    fi
    _recon_words "$words" "${value##*,}"
    if [[ $value == *,* ]]; then COMPREPLY=("${COMPREPLY[@]/#/${value%,*},}"); fi
}

_recon() {
    # Bash cuts COMP_WORDS at every =, so the words are taken from the line itself.
    local line=${COMP_LINE:0:COMP_POINT} word option
    word=${line##*[[:space:]]}
    line=${line%"$word"}
    line=${line%"${line##*[![:space:]]}"}
    option=${line##*[[:space:]]}
    if [[ $word == --*=* ]]; then option=${word%%=*} word=${word#*=}; fi
    case $option/$word in
    --set/* | --sweep/*) _recon_assignment "$word" ;;
    --shard/*) _recon_words 'auto array' "$word" ;;
    "$option"/-*) _recon_words "$("${1/#\~/$HOME}" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\) .*/\1/p')" "$word" ;;
    *) _recon_paths "${2#=}" ;;
    esac
}

complete -F _recon recon
