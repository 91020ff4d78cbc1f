// CUB's device-wide reductions, as C functions with one signature.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/iterator>

struct Job {
  const void *input;
  int64_t rows, columns;
  // Of ragged rows. None reaches 2^31.
  const int *offsets;
  void *output;
  void *storage;
  size_t storage_bytes;
  cudaStream_t stream;

  const float *floats() const { return static_cast<const float *>(input); }
  template <class T> T *out() const { return static_cast<T *>(output); }
};

#define PEER(name) extern "C" int name(Job job)
#define STORAGE job.storage, job.storage_bytes

struct Square {
  __device__ float operator()(float x) const { return x * x; }
};
struct AddComplex {
  __device__ float2 operator()(float2 a, float2 b) const { return {a.x + b.x, a.y + b.y}; }
};
struct Scale {
  float factor;
  __device__ float2 operator()(float2 sum) const { return {sum.x * factor, sum.y * factor}; }
};
struct RowStart {
  int columns;
  __host__ __device__ int operator()(int row) const { return row * columns; }
};
struct SeriesTerm {
  __device__ double operator()(uint64_t i) const { return 1.0 / (double(i + 1) * double(i + 1)); }
};
struct IsPositive {
  __device__ bool operator()(float x) const { return x > 0; }
};

// Offsets that are computed, not loaded, are the general form's best case.
static auto starts(const Job &job) {
  return cuda::make_transform_iterator(cuda::make_counting_iterator(0), RowStart{int(job.columns)});
}

// CUB's two segmented forms. The arguments after the segments are optional.
#define FIXED(name, function, input, output, ...)                                                  \
  PEER(name##_cub_fixed) {                                                                         \
    return cub::DeviceSegmentedReduce::function(STORAGE, input, output, job.rows,                  \
                                                int(job.columns), ##__VA_ARGS__, job.stream);      \
  }
#define OFFSETS(name, function, input, output, ...)                                                \
  PEER(name##_cub_offsets) {                                                                       \
    return cub::DeviceSegmentedReduce::function(STORAGE, input, output, job.rows, starts(job),     \
                                                starts(job) + 1, ##__VA_ARGS__, job.stream);       \
  }
#define SEGMENTED(...) FIXED(__VA_ARGS__) OFFSETS(__VA_ARGS__)

SEGMENTED(row_sum, Sum, job.floats(), job.out<float>())
SEGMENTED(row_sum_of_squares, Sum, cuda::make_transform_iterator(job.floats(), Square{}), job.out<float>())
SEGMENTED(shared_tile_max, Max, job.floats(), job.out<float>())
SEGMENTED(complex_row_mean, Reduce, static_cast<const float2 *>(job.input),
          cuda::make_transform_output_iterator(job.out<float2>(), Scale{1.0f / job.columns}), AddComplex{},
          (float2{0, 0}))
// These write a value after each index.
FIXED(row_argmax, ArgMax, job.floats(), (job.out<cuda::std::pair<int, float>>()))
OFFSETS(row_argmax, ArgMax, job.floats(), (job.out<cub::KeyValuePair<int, float>>()))

PEER(ragged_sum_cub) {
  return cub::DeviceSegmentedReduce::Sum(STORAGE, job.floats(), job.out<float>(), job.rows, job.offsets,
                                         job.offsets + 1, job.stream);
}

PEER(array_sum_cub) {
  return cub::DeviceReduce::Sum(STORAGE, job.floats(), job.out<float>(), int(job.columns), job.stream);
}

PEER(series_sum_cub) {
  return cub::DeviceReduce::TransformReduce(STORAGE, cuda::make_counting_iterator(uint64_t(0)), job.out<double>(),
                                            int(job.columns), cuda::std::plus<>{}, SeriesTerm{}, 0.0, job.stream);
}

// The count goes after the room for the values.
PEER(compact_cub) {
  return cub::DeviceSelect::If(STORAGE, job.floats(), job.out<float>(), job.out<uint32_t>() + job.columns,
                               job.columns, IsPositive{}, job.stream);
}
