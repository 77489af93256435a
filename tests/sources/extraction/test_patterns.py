import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server.sources.extraction import patterns

# The street, the town and the postcode are marked as [street], {town} and <postcode>. A bar is a line's end.
ADDRESSES = """
[1600 Pennsylvania Avenue NW], {Washington}, D.C. <20500>
Visit us at [One Microsoft Way] {Redmond}, WA <98052-6399> any day.
[350 Fifth Avenue, 34th floor]|{New York}, New York <10118>
[123 MAIN ST STE 4] {SAINT LOUIS} MO <63101>
[500 El Camino Real]|{Santa Clara}, CA <95053>
[451 S 400 E]|{Salt Lake City}, UT <84111>
[P.O. Box 71447]|{Anson}, ME <04911>
[12 main street], {chicago}, il <60601>
[5th Avenue & Main Street]|{Dover}, DE <19901>
[100 Queen St W], {Toronto}, ON Canada <M5H 2N2>
[2 Soho Square], {London} W1
[Bahnhofstrasse 1, Postfach], CH-<8001> {Zürich}
© 2014 Acme [123 1/2 Elm Street] {Dover} DE <19901>
Joe's Steak House|[500 Griswold St., Ste. 2200] {Detroit}, MI <48226>
Find us at [23121 Camino Capistrano], {Laguna Niguel}, CA <92677>
Address:[12 W 23rd St]|(between 5th and 6th Aves)|City: {New York}|State: NY|Zip: <10010>
[Unit 5, Riverside Centre, 3 Mill Lane], {Maldon}, Essex, <CM9 4LD>
[Manor Farm, Church Lane]|{Fakenham}|<NR21 0HZ>
[12 Main St.] {Dover}, DE
[275, rue Notre-Dame Est]|{Montréal} (Québec) <H2Y 1C6>
[100 Queen St W], {Toronto} ON <M5H 2N2>
[Level 3, 100 George Street]|{Sydney} NSW <2000>
[267 St Georges Terrace]|{Perth} WA<6000>
[10 Downing Street]|{London} <SW1A 2AA>
Town Hall|[Market Place]|{Henley-on-Thames}|Oxfordshire <RG9 2AQ>
Registered Office: [Elm House, Unit 4, 7-8 Mill Lane], {Leeds}, <LS6 3AA>
[1 Grafton Street]|{Dublin} 2|<D02 X285>
[25 Main Street]|{Tullamore}|Co. Offaly
[Main Street], {Naas}, Co. Kildare
Park Avenue Dental [12 Oak Street] {Dover}, DE <19901>
Store #12|[12 Oak Street]|Attn: Sales|{Dover}, DE <19901>
[Two Logan Square, 100 N. 18th Street]|{Philadelphia}, PA <19103>
[2500 Camino Del Rio South Suite 3] {San Diego} CA <92108>
[Suite 200, 1234 - 5th Avenue SW]|{Calgary}, AB <T2P 0L4>
Mo-Fr 9-18 Uhr|[Berliner Straße 5 a]|<60311> {Frankfurt am Main}|Tel. 069 123456
[Straße des 17. Juni 135]|<10623> {Berlin}
[Am Markt 1]|D-<23966> {Wismar}
[An der Alten Mühle 3]|<17291> {Kleinkleckersdorf}|Tel. 039863 1234
Wir sind in der [Goethestraße 7] in <99423> {Weimar} zu finden.
[Mariahilfer Straße 12/3/4]|A-<1070> {Wien}
[Städtle 5], <9490> {Vaduz}
[Avenue de la Gare 3]|<2000> {Neuchâtel}
[12 bis avenue du Général de Gaulle]|<94300> {VINCENNES}
[2 place de l'Hôtel-de-Ville, BP 123]|<33077> {Bordeaux} Cedex
Retrouvez-nous au [14 rue Victor Hugo] à {Lyon}.
[Via G. Verdi n. 12/A] - <20121> {Milano} (MI)
[Calle Mayor, 5, 2º B]|<28013> {Madrid}
[Avda. de la Constitución, s/n]|<41004> {Sevilla}|España
[Praça do Município]|<1149-014> {Lisboa}
[Van Baerlestraat 5]|<1071 AL> {Amsterdam}
[Drottninggatan 53]|SE-<111 21> {Stockholm}
[Vesterbrogade 3, 2. tv]|<1620> {København} V
[Mannerheimintie 5 A 12]|<00100> {Helsinki}
[ul. Marszałkowska 10/12]|<00-590> {Warszawa}
[Vinohradská 1409/12]|<120 00> {Praha} 2
<1051> {Budapest}, [Nádor utca 5]
[Ερμού 10]|<105 63> {Αθήνα}
<101000>, г. {Москва}, [ул. Мясницкая, д. 5]
"""
NO_ADDRESSES = """
Copyright 2008 Intel Corporation, Santa Clara
Proceedings, pages 12-14, 2010 Linz
Runde 2|1899 Hoffenheim
Model 3|45000 Miles
500 GB Hard Drive, Sale
Software Developers - 3 positions|Merrifield, VA
Cool 1|San Francisco, CA
12 Oak Street|4500 Westheimer
12 Oak Street|10115 Berlin Turnpike
Bus 001 Device 003: ID 0403:6001 via the hub 2, PCI ID 10108
write to the Free Software Foundation, Inc., 51 Franklin Street, Fifth Floor, Boston, MA 02110-1301
"""


def found_in(text):
    return [each for each in patterns.addresses_in(text) if each.has_a_locality]


def test_the_forms_of_many_countries_are_taken_apart():
    found, wanted = {}, {}
    for marked in ADDRESSES.strip().splitlines():
        text = marked.translate(str.maketrans("|", "\n", "[]{}<>"))
        wanted[text] = [tuple(marked.partition(opens)[2].partition(closes)[0] for opens, closes in ("[]", "{}", "<>"))]
        found[text] = patterns.may_hold_an_address(text) and [
            (each.street, each.town, each.postcode) for each in found_in(text)
        ]
    assert found == wanted


@pytest.mark.parametrize("text", NO_ADDRESSES.strip().splitlines())
def test_other_numbers_beside_names_are_no_addresses(text):
    assert found_in(text.replace("|", "\n")) == []


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*ADDRESSES.translate(str.maketrans("|", " ", "[]{}<>")).split(), *"\n,-(:."]), max_size=25
    )
)
def test_any_jumble_of_their_words_gives_addresses_in_order(words):
    text = " ".join(words)
    edges = [edge for each in patterns.addresses_in(text) for edge in (each.start, each.end)]
    assert edges == sorted(edges)
    assert patterns.taken_as_an_address(text).end <= len(text)
