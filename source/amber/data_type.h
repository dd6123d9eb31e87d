#pragma once

#include "amber/source.h"
#include "exec/fields.h"

namespace spvshrink::amber {

// One element of a buffer.
struct DataType {
  // In the order in which a script writes them. Each is a plain integer or float, even if the format is normalized, and
  // a packed texel is one integer.
  std::vector<exec::Field> fields;
  uint32_t size = 0;
  std::optional<exec::TexelFormat> format;  // If it can be a texel. With a stencil, that of the depth alone.
  bool has_stencil = false;
  // For a struct, a depth or a named format of several channels, Amber's FILL leaves zero in every float.
  bool fills_floats = true;

  // Where the number at this position of a list goes.
  exec::Field field_at(size_t position) const {
    return fields[position % fields.size()].moved_by(position / fields.size() * size);
  }
  bool operator==(const DataType& other) const {
    return fields == other.fields && size == other.size && format == other.format && has_stencil == other.has_stencil;
  }
};

DataType texel_type(const exec::TexelFormat& format);

// The types that a script can name: formats, scalars, vectors, matrices and its own structs.
class DataTypes {
 public:
  // After the word STRUCT, up to its END.
  void read_struct(Cursor& cursor);
  // A type's name, and STD140 or STD430 if that follows.
  DataType read(Cursor& cursor) const;

  // A scalar, vector, matrix or struct, before it is laid out.
  struct Shape {
    struct Member {
      std::shared_ptr<const Shape> shape;
      std::optional<uint32_t> offset;
    };

    exec::Scalar scalar;
    uint32_t rows = 1;
    uint32_t columns = 1;
    bool is_array = false;
    std::vector<Member> members;
    std::optional<uint32_t> stride;
    uint32_t parts = 1;  // Itself and all within it.
  };

 private:
  std::shared_ptr<const Shape> find_shape(std::string_view name) const;

  Names names_{"struct"};
  std::vector<std::shared_ptr<const Shape>> structs_;
};

// The bits that Amber stores for a number, and the number that it reads from bits. It cuts the digits of a half short,
// and knows no halves that are subnormal, infinite or NaN.
uint64_t bits_for(const Number& number, const exec::Field& field);
double value_of(uint64_t bits, const exec::Field& field);

}  // namespace spvshrink::amber
