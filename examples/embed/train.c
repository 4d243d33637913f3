/* Trains the model of model.dsl, and saves its state.
 *
 *   weft build examples/embed/model.dsl -o libmodel.so
 *   cc examples/embed/train.c -I. -L. -lmodel -lm -Wl,-rpath,'$ORIGIN' -o train
 *   ./train 200 model.safetensors
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

enum { kRows = 32, kFeatures = 4 };

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", model_error());
  exit(1);
}

static void make_batch(int number, float x[kRows][kFeatures], float y[kRows]) {
  for (int row = 0; row < kRows; ++row) {
    double values[kFeatures];
    for (int column = 0; column < kFeatures; ++column) {
      values[column] = 2 * sin((number * kRows + row) * (column + 1.37));
      x[row][column] = (float)values[column];
    }
    y[row] = (float)(sin(values[0]) + values[1] * values[2]);
  }
}

static DLTensor matrix(void* data, int64_t shape[2]) {
  return (DLTensor){.data = data, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = shape};
}

int main(int count, char** words) {
  if (count != 3) {
    fprintf(stderr, "usage: %s STEPS FILE\n", words[0]);
    return 2;
  }
  model_model* model = NULL;
  check(model_create(&model));

  float x[kRows][kFeatures];
  float y[kRows];
  int64_t x_shape[] = {kRows, kFeatures};
  int64_t y_shape[] = {kRows, 1};
  const DLTensor inputs[] = {matrix(x, x_shape), matrix(y, y_shape)};
  for (int number = 1; number <= atoi(words[1]); ++number) {
    make_batch(number, x, y);
    DLManagedTensor* loss = NULL;
    check(model_step(model, inputs, 2, &loss, 1));
    printf("step %d loss %.6f\n", number, *(const float*)loss->dl_tensor.data);
    loss->deleter(loss);
  }

  check(model_save(model, words[2]));
  model_destroy(model);
  return 0;
}
