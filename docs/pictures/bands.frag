#version 450
layout(location = 0) out uvec4 colour;
void main() {
  uvec2 at = uvec2(gl_FragCoord.xy);
  uint band = -(at.x / 8u);
  colour = uvec4(band * 32u & 255u, at.y * 4u, 160u, 255u);
}
