// The vertex finder alone, from C++, on the caller's own tracks.
#include <hepreco.h>

#include <cmath>
#include <iostream>
#include <memory>
#include <vector>

struct Track {
    float pt, zip, var_zip; // GeV, cm, cm^2
};

int main()
{
    std::vector<Track> tracks;
    for (int i = 0; i < 5; i++) {
        tracks.push_back({10, -2 + 0.002F * float(i - 2), 25e-6F});
        tracks.push_back({1, 3 + 0.002F * float(i - 2), 25e-6F});
    }

    hepreco_table *new_table = nullptr;
    hepreco_chain *new_chain = nullptr;
    hepreco_table_create(&new_table, int64_t(tracks.size()));
    hepreco_chain_create(&new_chain, "pixel");
    std::unique_ptr<hepreco_table, decltype(&hepreco_table_destroy)> table(new_table, hepreco_table_destroy);
    std::unique_ptr<hepreco_chain, decltype(&hepreco_chain_destroy)> chain(new_chain, hepreco_chain_destroy);
    auto add = [&](const char *name, const float &first) {
        return hepreco_table_add_column(table.get(), name, HEPRECO_F32, &first, sizeof(Track), HEPRECO_HOST);
    };
    if (!table || !chain || add("pt", tracks[0].pt) || add("zip", tracks[0].zip) || add("var_zip", tracks[0].var_zip))
        return 1;
    if (hepreco_input(chain.get(), "tracks", table.get()) || hepreco_run(chain.get(), "vertices")) {
        std::cerr << hepreco_message(chain.get()) << '\n';
        return 1;
    }

    const hepreco_table *vertices = hepreco_output(chain.get(), "vertices");
    const auto *z = static_cast<const float *>(hepreco_table_column(vertices, "z")->data);
    for (int64_t i = 0; i < hepreco_table_rows(vertices); i++)
        std::cout << "a vertex at z = " << z[i] << " cm\n";
    // The one with the hardest tracks comes first.
    return hepreco_table_rows(vertices) == 2 && std::abs(z[0] + 2) < 1e-4F && std::abs(z[1] - 3) < 1e-4F ? 0 : 1;
}
