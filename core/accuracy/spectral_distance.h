#pragma once

#include <span>

namespace halfscope {

/// Whether they are like a waveform: smooth, centred on zero, and within about 1 of it.
bool looksLikeSound(std::span<const double> numbers);

/// How far the loudness of two waveforms differs over time and frequency, as a root mean square in decibels. The ear
/// misses phase and a slight change of pace, and so does this. NaN if their lengths differ by more than a twentieth.
double spectralDistance(std::span<const double> wanted, std::span<const double> found);

} // namespace halfscope
