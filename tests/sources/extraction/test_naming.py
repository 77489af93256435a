import pytest

DOVER = "12 Oak Street, Dover, DE 19901"
MENU = '<ul><li><a href="/">Home</a></li><li><a href="/pictures">Gallery</a></li></ul>'
# The name, and the page's address, title and body.
PAGES = [
    ("Bäckerei Müller", "baeckerei-mueller.de/kontakt", "Kontakt – Bäckerei Müller",
     "<h1>So erreichen Sie uns</h1><p>Hauptstraße 5<br>69117 Heidelberg</p>"),
    ("Gasthaus zum Hirsch", "hirsch-hd.de/", "Startseite",
     '<div id="logo"><img alt="Logo Gasthaus zum Hirsch"></div><footer>Hauptstraße 5, 69117 Heidelberg</footer>'),
    ("Le Petit Zinc", "lepetitzinc.fr/contact", "Nous contacter",
     "<p>11 rue Saint-Benoît<br>75006 Paris</p><footer>© 2024 Le Petit Zinc - Tous droits réservés</footer>"),
    ("Médiathèque du Trente", "ville-vienne.fr/lire", "Lire - Ville de Vienne",
     "<main><h1>Médiathèque du Trente</h1><h2>En pratique</h2><p>30 avenue Général Leclerc<br>38200 Vienne</p></main>"),
    ("Ufficio anagrafe e stato civile", "comune.lodi.it/uffici/1", "Comune di Lodi",
     "<main><h1>Ufficio anagrafe e stato civile</h1><h3>Sede</h3><p>Piazza Broletto 1, 26900 Lodi</p></main>"),
    ("Librería Alberti", "libreriaalberti.es/contacto", "Contacto | Librería Alberti",
     "<h2>Ven a vernos</h2><p>Calle Tutor, 57<br>28008 Madrid</p>"),
    ("Fietsen Jansen", "fietsenjansen.nl/contact", "Contact",
     '<img class="logo" alt="Fietsen Jansen logo"><h2>Kom langs</h2><p>Kerkstraat 5<br>1017 GA Amsterdam</p>'),
    ("Lunds kommun", "lund.se/bygglov", "Bygglov - Lunds kommun", "<footer>Brotorget 1<br>222 22 Lund</footer>"),
    ("Sørens Bageri", "soerensbageri.dk/", "Velkommen til Sørens Bageri",
     "<footer>Vesterbrogade 3, 1620 København V</footer>"),
    ("Wydział Spraw Obywatelskich", "um.opole.pl/wydzialy/3", "",
     "<main><h1>Wydział Spraw Obywatelskich</h1><p>ul. Budowlanych 4<br>45-005 Opole</p></main>"),
    ("Acme Tools", "acmetools.com/about", "About", f"{MENU}<p>{DOVER}</p><p>© 2013 Acme Tools. Site by Pixel Ltd</p>"),
    ("Acme Tools", "acmetools.com/branches", "Acme Tools", f"<h3>Dover Office</h3><p>{DOVER}</p>"),
    ("Dover Public Library", "example.org/news/1", "",
     f"<main>The band will be playing in the Dover Public Library, {DOVER} on the last day of the month.</main>"),
]  # fmt: skip
NOT_PUBLIC = [
    f"<p>Crews were called to a fire at {DOVER} late on the night before the parade.</p>",
    f"<p>Police said that a man, 34, of {DOVER} was charged on the last day of the month.</p>",
    f"<p>The prize for the best garden went this year to Erika Mustermann, {DOVER}, for her roses.</p>",
    f"<h2>Planning Notices</h2><p>Applicant: A. N. Other, {DOVER}. New garage.</p>",
    f"<table><tr><th>Applicant<th>Site<tr><td>A. N. Other<td>{DOVER}</table>",
    f"<h2>Treasurer</h2><p>John Doe<br>{DOVER}</p>",
    "<p>Bauherr: Max Mustermann, Kirchweg 4, 69117 Heidelberg</p>",
    "<p>In der Nacht brach in der Goethestraße 7 in 69117 Heidelberg ein Feuer aus, das schnell gelöscht wurde.</p>",
]


@pytest.mark.parametrize(("name", "url", "title", "body"), PAGES, ids=[each[1] for each in PAGES])
def test_a_place_without_markup_is_named_by_its_page_or_its_site(read, name, url, title, body):
    assert [each.name for each in read(body, f"https://{url}", f"<title>{title}</title>")] == [name]


@pytest.mark.parametrize(
    "entry",
    [
        "<p>{0}<br>John Doe<br>{1}<br>Dover, DE 19901</p>",
        "<div><p>{1}, Dover, DE 19901</p><h3>{0}</h3></div>",
        "<table><tr><td>{0}<td>Bakery<td>{1}<td>Dover, DE 19901</table>",
        "<li><span>{1}</span> <span>{0}</span></li>",
    ],
)
def test_each_entry_of_a_list_has_its_own_name(read, entry):
    shops = [("Blue Hen", "12 Oak Street"), ("Joe's", "14 Elm Street"), ("Toys R Us", "9 Kings Hwy")]
    found = read(f"<main><h1>Directory</h1>{''.join(entry.format(*shop) for shop in shops)}</main>")
    assert [(each.name, each.address.street) for each in found] == shops


@pytest.mark.parametrize("body", NOT_PUBLIC)
def test_homes_and_the_scenes_of_incidents_are_no_places(read, body):
    found = read(f"<main><h1>This Week</h1>{body}</main><footer>15 Loockerman Plaza, Dover, DE 19901</footer>")
    assert [each.address.street for each in found] == ["15 Loockerman Plaza"]
